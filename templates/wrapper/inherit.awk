# Emits what the shell would lose of its first environment.
BEGIN { inherit() }
