"""The arm that KamiBench's own agent plays, from the user's installation of it."""
