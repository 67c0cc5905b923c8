#!/usr/bin/env bash
# bare.sh SUITE COMMAND...: runs COMMAND in a clone of HEAD on a minimal Debian SUITE, as a background job of an
# ordinary user who has sudo. The root stays in build/hosts/SUITE for the next run; remove it to start from nothing.
set -euo pipefail
project=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
suite=$1
shift
[[ $suite =~ ^[a-z]+$ ]] || { echo "dev: '$suite' is not the name of a Debian suite, such as trixie" >&2; exit 2; }
install -d -m 700 "$project/build/hosts" # the root has a user who can become root
root=$project/build/hosts/$suite
readonly user=tester clone=/home/tester/rackhands

if [[ ! -d $root$clone ]]; then
  rm -rf --one-file-system "$root"
  unshare --mount debootstrap --variant=minbase --include=sudo,git,ca-certificates "$suite" "$root" >/dev/null
  # No ordinary user of the host has this uid.
  chroot "$root" useradd --uid 64999 --create-home --shell /bin/bash $user
  echo "$user ALL=(ALL) NOPASSWD: ALL" >"$root/etc/sudoers.d/$user"
  # It reaches the package registries as this host does.
  cp /etc/resolv.conf /etc/hosts "$root/etc/"
  cp -rT /usr/local/share/ca-certificates "$root/usr/local/share/ca-certificates"
  chroot "$root" update-ca-certificates >/dev/null
  chroot "$root" runuser -u $user -- git init -q -b main $clone
fi
git -C "$project" bundle create -q "$root/head.bundle" HEAD
chmod 644 "$root/head.bundle"
chroot "$root" runuser -u $user -- sh -ec "cd $clone; git fetch -q /head.bundle HEAD; git reset -q --hard FETCH_HEAD"

# The kernel refuses user namespaces in a chroot and some tests need them, so the root is really changed.
enter() {
  local root=$1 shared=$2 user=$3 clone=$4
  shift 4
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  mount --rbind /dev "$root/dev"
  mount --rbind /sys "$root/sys"
  if [[ -d $shared ]]; then mount --mkdir --bind -o ro "$shared" "$root$clone/../shared"; fi
  cd "$root"
  pivot_root . mnt
  umount --lazy /mnt
  cd "$clone"
  setpriv --reuid "$user" --regid "$user" --init-groups env -i PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 \
    "HOME=/home/$user" "USER=$user" NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "$@" &
  wait $!
}
exec unshare --mount --pid --fork --kill-child bash -ec "$(declare -f enter); enter \"\$@\"" bare \
  "$root" "$(readlink -m "${RACKHANDS_SHARED:-$project/../shared}")" $user $clone "$@"
