#!/bin/sh
# boot.sh TREE SCRATCH: becomes the systemd of a throw-away overlay on TREE. Run it as the first process of
# new mount, pid and cgroup namespaces.
set -eu
root=$2/root
mount --make-rprivate /
mount -t tmpfs none "$2"
mkdir "$2/upper" "$2/work" "$root"
mount -t overlay -o "lowerdir=$1,upperdir=$2/upper,workdir=$2/work" none "$root"
cd "$root"
mount -t proc none proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro none sys
mount -t cgroup2 none sys/fs/cgroup
mount -t tmpfs -o mode=755 none run
mount -t tmpfs -o mode=755 none dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
mkdir dev/pts dev/shm old
mount -t devpts -o newinstance,ptmxmode=666 none dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . old
umount --lazy /old
mount --make-rshared /
exec env -i container=other /lib/systemd/systemd
