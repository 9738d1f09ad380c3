# The wrapper needs no more from its first environment than what the shell would lose.
BEGIN { inherit() }
