import pytest


@pytest.fixture
def save(tmp_path):
    """A function that writes text or bytes to a temporary file and returns its path."""

    def write_file(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture(autouse=True)
def sequence_cache(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("guiapp.formats.fasta.cache.get_cache_directory", lambda: directory)
    return directory / "sequences"
