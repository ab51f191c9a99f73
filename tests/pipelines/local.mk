python_tests += \
  tests/pipelines/test_examples.py \
  tests/pipelines/test_main_job.py \
  tests/pipelines/test_writer.py
