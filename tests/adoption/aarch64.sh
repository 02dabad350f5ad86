#!/usr/bin/env bash
# The server, compiled for AArch64 and run under qemu-user. The second argument is a folder with LZ4 for that processor.
lz4=$(readlink -f "$2")
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"

libraries=$lz4/usr/lib/aarch64-linux-gnu
export PKG_CONFIG_LIBDIR=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR=$lz4
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
# xxHash is only a header, and the same for every processor.
cp /usr/include/{xxhash.h,xxh3.h} .
quietly cmake -S "$checkout" -B arm -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DKYMO_CLIENT=OFF -DKYMO_WERROR=ON \
  -DKYMO_XXHASH_INCLUDE="$work"
quietly cmake --build arm

# compile COMPILER OUTPUT ARGUMENT...
compile() { quietly "aarch64-linux-gnu-$1" -O2 -I"$checkout" -I"$checkout/server/include" "${@:3}" -pthread -o "$2"; }
compile gcc hello "$checkout/examples/hello.c" -Larm/lib -lkymo -Wl,-rpath-link,"$libraries"
compile gcc hello-static "$checkout/examples/hello.c" arm/lib/libkymo.a "$libraries/liblz4.a"
compile g++ workload -std=c++20 "$checkout/tests/adoption/threads.cpp" arm/lib/libkymo.a "$libraries/liblz4.a"
qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$work/arm/lib:$libraries")

expect_hello "${qemu[@]}" ./hello
expect_hello "${qemu[@]}" ./hello-static
# Each step sleeps for 10 ms, so this holds the cycle counter's scale.
least=$("$kymo" stats hello.kymo --json | tr -d ' \n' | sed 's/.*"min_ns":\([0-9]*\).*/\1/')
((least >= 9900000 && least < 20000000)) || fail "the shortest sleep of 10 ms has $least ns"

quietly "$kymo" record -o launched.kymo -- "${qemu[@]}" ./workload
# qemu-user has no perf events.
KYMO_SCHEDULING=off KYMO_OUTPUT=written.kymo quietly "${qemu[@]}" ./workload
for capture in launched.kymo written.kymo; do
  expect_count $capture outer 1000000
  expect_count $capture inner 2000000
  expect '"complete": ?true' "$kymo" info $capture --json
  expect '"warnings": ?\[\]' "$kymo" info $capture --json
done
echo "aarch64: passed"
