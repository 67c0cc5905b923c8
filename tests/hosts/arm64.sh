#!/usr/bin/env bash
# arm64.sh SUITE PACKAGES [ARGS]: cross-builds against PACKAGES for arm64, and runs the in-process tests and then pytest
# with ARGS in an emulated machine. It boots Debian's kernel, because qemu's user mode cannot load a seccomp filter.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
suite=$1 packages=$2
shift 2
readonly work=$PWD/build/hosts/arm64
readonly root=$work/root clone=$work/root/srv/rackhands

# The packages are only unpacked, as their scripts would take many minutes under emulation.
make_root() {
  rm -rf "$work"
  mkdir -p "$root"/usr/{bin,sbin,lib}
  ln -s usr/{bin,sbin,lib} "$root"
  mmdebstrap --quiet --variant=extract --skip=check/empty --arch=arm64 --include="$packages" "$suite" "$root"
  local link
  find "$root" -type l -lname '/*' | while read -r link; do # the linker follows them from outside
    ln -sfn "$(realpath -sm --relative-to "${link%/*}" "$root$(readlink "$link")")" "$link"
  done
  cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
  cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
  cp "$root/usr/share/libc-bin/nsswitch.conf" "$root/etc/"
  echo '127.0.0.1 localhost' >"$root/etc/hosts"
  echo "$packages" >"$work/packages"
}

cross_build() {
  cmake -S . -B "$work/build" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DRACKHANDS_WERROR=ON \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_SYSROOT="$root" -DCMAKE_FIND_ROOT_PATH_MODE_{PROGRAM=NEVER,{INCLUDE,LIBRARY,PACKAGE}=ONLY}
  cmake --build "$work/build" --parallel "$(nproc)"
}

copy_project() {
  rm -rf "${root:?}/srv"
  mkdir -p "$clone/build/tests" "$root/srv/shared"
  git ls-files -z --cached --others --exclude-standard | xargs -0 cp -P --parents -t "$clone"
  cp -a "$work/build/bin" "$clone/build/"
  cp "$work"/build/tests/{unit-tests,sandbox-probe} "$clone/build/tests/"
  local captures=${RACKHANDS_SHARED:-../shared}/captures
  if [[ -d $captures ]]; then cp -r "$captures" "$root/srv/shared/"; fi
}

# The emulated machine's first process.
guest() {
  export PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8
  mount -t proc proc /proc
  mount -t sysfs sysfs /sys
  mount -t devtmpfs devtmpfs /dev
  mount --mkdir -t devpts devpts /dev/pts
  mount -t tmpfs tmpfs /tmp
  ln -s /proc/self/fd /dev/fd
  ln -s fd/0 /dev/stdin
  ip link set lo up
  ldconfig
  cd /srv/rackhands
  uname -mr
  build/tests/unit-tests --gtest_brief=1 --gtest_color=no && python3 -m pytest -q --color=no "$@" </dev/null
  echo "arm64: exit $?"
  echo o >/proc/sysrq-trigger
  sleep infinity
}

install -d -m 700 build/hosts # a root has setuid programs
[[ $(cat "$work/packages" 2>/dev/null) == "$packages" ]] || make_root
cross_build
copy_project
printf '#!/bin/bash\n%s\nguest %s\n' "$(declare -f guest)" "${*@Q}" | install /dev/stdin "$root/init"
(cd "$root" && find . \( -path ./usr/lib/modules -o -path ./usr/include -o -name '*.a' \) -prune -o -print0 |
  cpio --quiet --null --create --format=newc --owner 0:0) >"$work/root.cpio"
# Pointer authentication is on, with qemu's quick algorithm, so that the branch protection of the build is in force.
qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on,sve=off -smp "$(nproc)" -m 4G -nic none -display none \
  -serial stdio -no-reboot -kernel "$root"/boot/vmlinuz-* -initrd "$work/root.cpio" -append 'quiet panic=-1' </dev/null |
  tee "$work/console.txt"
grep -q '^arm64: exit 0' "$work/console.txt"
