"""Making up tasks: calls are drawn from recorded ones, tried in an episode, and then put into words."""
