#!/usr/bin/env bash
# add_subdirectory with GCC and FetchContent with Clang, where pkg-config knows only LZ4.
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/adoption/consumer.sh
. "$checkout/tests/adoption/consumer.sh"

mkdir modules
cp "$(pkg-config --variable pcfiledir liblz4)/liblz4.pc" modules
export PKG_CONFIG_LIBDIR=$work/modules
make_repository source

CC=gcc CXX=g++ check_consumer added -DHOW=subdirectory -DFROM="$work/source" -DKYMO_WERROR=ON
CC=clang CXX=clang++ check_consumer fetched -DHOW=fetch -DFROM="file://$work/source" -DKYMO_WERROR=ON

for folder in added fetched; do
  made=$(find $folder -type f \( -name 'lib*.a' -o -name 'lib*.so*' -o -name 'kymo*' -executable \) -printf '%f\n' | sort)
  [ "$made" = $'libkymo.a\nlibkymo.so.1' ] || fail "$folder has built: $made"
  quietly cmake --install $folder --prefix installed
  [ ! -e installed ] || fail "Kymo installs itself with the user's project"
done
