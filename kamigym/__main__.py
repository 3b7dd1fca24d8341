from kamigym.cli import main

main()
