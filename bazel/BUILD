exports_files([
    "pytest.sh",
    "pytest_shards.py",
])
