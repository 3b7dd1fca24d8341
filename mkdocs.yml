site_name: kamigym
site_description: A Gymnasium environment and a benchmark of continual learning, in the game Kamigotchi
site_dir: dist/manual
use_directory_urls: false
strict: true
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
hooks: [scripts/site_sources.py]
copyright: Kamigotchi is made by Asphodel Studios, and the benchmark's design is KamiBench's. kamigym is affiliated with neither.

theme:
  name: material
  font: false  # so that the site asks no other host for anything
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette: { primary: teal, accent: teal }

extra_css: [site.css]

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }  # as GitHub does

nav:
  - Start:
      - Overview: index.md
      - game.md
      - glossary.md
  - Tutorials:
      - tutorial-train.md
      - tutorial-learning.md
      - tutorial-llm.md
      - tutorial-chain.md
  - Environments:
      - envs.md
      - simulator.md
      - v1.md
      - spaces.md
      - transactions.md
      - meter.md
      - scenarios.md
      - crowd.md
  - Benchmark:
      - benchmark.md
      - drift.md
      - baselines.md
      - training.md
  - Agents and experiments:
      - agents.md
      - experiments.md
      - models.md
      - viewer.md
      - kami-agent.md
      - harness-tools.md
      - lens.md
      - games.md
  - Chains:
      - fork.md
      - devnet.md
      - live.md
      - yominet.md
      - unattended.md
      - node.md
  - Reference:
      - api.md
      - commands.md
      - formats.md
      - fidelity.md
      - survey.md
      - speed.md
  - Project:
      - contributing.md
      - architecture.md
      - Changelog: source/CHANGELOG.md

not_in_nav: /source/
