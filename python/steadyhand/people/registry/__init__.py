"""One module for each family of scenes, whose `people(scene)` gives its simulated people by name."""
