"""One module for each family of scenes, whose `cast(scene)` gives its simulated people by name."""
