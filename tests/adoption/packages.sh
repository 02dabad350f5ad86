#!/usr/bin/env bash
# The Debian packages and the tarball.
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"

expect_no Warning cpack --config "$build/CPackConfig.cmake" -B packed
for package in libkymo1 libkymo-dev kymo kymo-viewer; do
  quietly dpkg-deb --extract packed/"$package"_*.deb root
  dpkg-deb --field packed/"$package"_*.deb Depends >"$package.needs"
  expect "/usr/share/doc/$package/copyright" dpkg-deb --contents packed/"$package"_*.deb
done
[ "$(find packed -maxdepth 1 -name '*.deb' | wc -l)" = 4 ] || fail "there are other packages: $(ls packed)"
[ ! -e root/usr/share/kymo/fonts ] || fail "a Debian package has fonts of its own"

expect '^libkymo 1 ' dpkg-deb --info packed/libkymo1_*.deb shlibs
expect liblz4-1 cat libkymo1.needs
expect_no 'libstdc|libuv' cat libkymo1.needs
expect 'libkymo1 \(= ' cat libkymo-dev.needs
for need in libkymo1 libuv1 libdw1 libzstd1 libcapstone; do expect $need cat kymo.needs; done
expect_no 'libgl|libx11|libpango|fonts' cat kymo.needs
for need in '(^| )kymo \(= ' libglfw3 libgl1 fonts-inter; do expect "$need" cat kymo-viewer.needs; done
# Every dependency can be met from the distribution.
quietly apt-get --simulate --no-install-recommends install "$work"/packed/*.deb

kymo=root/usr/bin/kymo
quietly cc "$checkout/examples/hello.c" -Iroot/usr/include "$(find root -name libkymo.a)" -llz4 -pthread -o hello
expect_hello ./hello

mkdir "any where"
tar -xf packed/kymo-*.tar.gz -C "any where" --strip-components 1
kymo="$work/any where/bin/kymo"
for library in libfmt libre2 libuv libcapstone libglfw libsqlite3; do
  expect "$library.* => $work/any where/" ldd "$kymo-viewer"
done
expect "libedit.* => $work/any where/" ldd "$kymo"
expect_no 'libabsl.* => (/usr)?/lib' ldd "$kymo" "$kymo-viewer"
quietly "$kymo" record -o demo.kymo --locks -- "$kymo-demo" 0.3
# On a system with no fonts.
echo '<fontconfig/>' >fonts.conf
FONTCONFIG_FILE=$work/fonts.conf quietly "$kymo" render demo.kymo -o demo.pdf
expect Inter pdffonts demo.pdf
expect update pdftotext demo.pdf -
