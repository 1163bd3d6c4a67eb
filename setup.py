"""Maps the two source trees, and the trainer configs, into one distribution."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages("python"),
        "steadyhand_trainers",
        "steadyhand_trainers.kinds",
        "steadyhand_trainers.configs",
    ],
    package_dir={
        "steadyhand": "python/steadyhand",
        "steadyhand_trainers": "trainers/steadyhand_trainers",
        "steadyhand_trainers.configs": "trainers/configs",
    },
    package_data={"": ["*.yaml", "*.pt", "*.html", "py.typed"]},
)
