"""The hand-written agents for `drift`. They harvest alike, and differ in how they find the rich node."""
