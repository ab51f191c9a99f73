python_tests += \
  tests/pipelines/conftest.py \
  tests/pipelines/rtsp_server.py \
  tests/pipelines/test_demo.py \
  tests/pipelines/test_examples.py \
  tests/pipelines/test_launch.py \
  tests/pipelines/test_launch_inputs.py \
  tests/pipelines/test_launch_outputs.py \
  tests/pipelines/test_inputs.py \
  tests/pipelines/test_main_job.py \
  tests/pipelines/test_manual.py \
  tests/pipelines/test_manual_commands.py \
  tests/pipelines/test_opengl.py \
  tests/pipelines/test_properties.py \
  tests/pipelines/test_scripts.py \
  tests/pipelines/test_spreading.py \
  tests/pipelines/test_translations.py \
  tests/pipelines/test_writer.py

check_PROGRAMS += tests/pipelines/writer-test
