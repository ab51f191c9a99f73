python_tests += tests/python/test_package.py tests/python/test_saved.py tests/python/conftest.py
