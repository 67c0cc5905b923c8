#!/usr/bin/env bash
# package.sh BUILD OUT: makes the Debian package, a source archive of HEAD and their checksums in OUT.
set -euo pipefail
umask 022
here=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "$1")
mkdir -p "$2"
out=$(readlink -f "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/rackhands

version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
architecture=$(dpkg --print-architecture)
package=rackhands_${version}_$architecture.deb
archive=rackhands-$version.tar.gz

DESTDIR=$root cmake --install "$build" --prefix /usr --strip >/dev/null
gzip -9n "$root"/usr/share/man/*/*
install -D -m 644 -t "$root/etc/rackhands" "$here"/etc/*.yaml
install -D -m 644 "$here/logrotate.conf" "$root/etc/logrotate.d/rackhands"

touch "$work/debian/control" # dpkg-shlibdeps wants to stand in a source package
mkdir "$root/DEBIAN"
libraries=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root"/usr/bin/rh-* | sed 's/^shlibs:Depends=//')
size=$(du -sk "$root" | cut -f1)
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/; s/@LIBRARIES@/$libraries/" \
  "$here/debian/control.in" >"$root/DEBIAN/control"
for script in postinst prerm; do install -m 755 "$here/debian/$script.sh" "$root/DEBIAN/$script"; done
(cd "$root" && find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

SOURCE_DATE_EPOCH=$(git -C "$here" log -1 --format=%ct) dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/$package" >/dev/null
git -C "$here/.." archive --prefix="rackhands-$version/" --output="$out/$archive" HEAD
cd "$out" && sha256sum "$package" "$archive" | tee checksums.txt
