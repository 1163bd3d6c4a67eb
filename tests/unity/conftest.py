from contextlib import closing

import pytest
from dotnet import Core


@pytest.fixture(scope="session")
def core():
    with closing(Core()) as running:
        yield running
