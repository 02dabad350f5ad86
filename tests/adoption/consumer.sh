# shellcheck shell=bash disable=SC2154
# check_consumer FOLDER CMAKE_OPTION... builds the project in consumer/, and records each of its programs.
check_consumer() {
  mkdir -p project
  cp "$checkout"/{tests/adoption/consumer/CMakeLists.txt,tests/adoption/tracy_zones.c,examples/hello.c} project
  quietly cmake -S project -B "$1" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  quietly cmake --build "$1"
  expect_hello "$1/hello"
  expect_hello "$1/hello-static"
  expect_no 'libkymo|libstdc' ldd "$1/hello-static"
  expect_hello "$1/hello-calls"
  expect_count hello.kymo main 1
  quietly "$kymo" record -o tracy.kymo -- "$1/hello-tracy"
  expect_count tracy.kymo "c zone" 3

  # Kymo adds an include path to the user's command line, and nothing else.
  expect '^ *"command": "[^ ]+ +-(I|isystem )(\\"[^"]+"|[^ ]+) +-o CMakeFiles/hello.dir' cat "$1/compile_commands.json"
  expect '^CMAKE_BUILD_TYPE:STRING=$' cat "$1/CMakeCache.txt"
}
