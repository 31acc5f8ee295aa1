# shellcheck shell=bash disable=SC2154 # common.sh sets top and cache
#
# A throw-away Debian system, for scripts that build or install packages and
# must leave this machine's own PostgreSQL alone.  Source it after common.sh.

# repositories: this machine's Debian repositories, as lines of URI and suite.
repositories() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format '$(LABEL) $(REPO_URI) $(CODENAME)' 'Component: main' |
		sed -En "s,^Debian(-Security)? ((http|mirror)\S+)/ ($codename\S*)$,\2 \4,p" |
		sort -u
}

# apt_sources: the same as a sources.list, for binaries and sources.  Another
# root cannot see this one's lists of mirrors, so it gets the first of each.
apt_sources() {
	local uri suite

	repositories | while read -r uri suite; do
		[[ $uri != mirror+file:* ]] ||
			uri=$(awk '/^[a-z]/ { print $1; exit }' "${uri#mirror+file:}")
		printf '%s %s %s main\n' deb "$uri" "$suite" deb-src "$uri" "$suite"
	done
}

# server_versions: the versions of postgresql-PG_MAJOR in them, oldest first.
server_versions() {
	apt-cache madison "postgresql-$PG_MAJOR" |
		grep -Ff <(repositories | sed 's,$,/main,') |
		awk '{ print $3 }' | sort -uV
}

# check_host: call this before any of the other functions.
check_host() {
	need_supported_major
	grep -qsx ID=debian /etc/os-release || die "packages can be built only on Debian"
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	[[ -n $(apt_sources) ]] || as_root apt-get update -qq >&2
	[[ -n $(apt_sources) ]] || die "apt has no repository of Debian $codename"
	[[ -n $(server_versions) ]] || die "Debian $codename has no postgresql-$PG_MAJOR to rebuild"
	as_root unshare --mount --pid --net --fork true ||
		die "cannot create namespaces; a container must be privileged for this"
	need_packages ca-certificates mmdebstrap mount rsync
}

# create_root: make a minimal system of this machine's release in $root, with
# a copy of the checkout in /checkout.  It is deleted when the script ends.
create_root() {
	local work=$cache/roots

	mkdir -p "$work"
	work=$(mktemp -d "$work/XXXXXX")
	root=$work/root
	log=$cache/roots/${0##*/}.log
	: >"$log"
	on_exit remove_root

	say "Creating a Debian $codename system in $root; the log is $log"
	apt_sources >"$work/sources.list"
	apt-config dump | sed -En '/^Acquire::(https?::Proxy|Check-)/Ip' >"$work/apt.conf"
	logged "$log" as_root unshare --mount \
		mmdebstrap --mode=root --variant=apt --include=ca-certificates \
		--aptopt="$work/apt.conf" --aptopt='APT::Install-Recommends "false"' \
		--dpkgopt=force-unsafe-io --skip=cleanup/apt/lists \
		"$codename" "$root" "$work/sources.list"

	# Packages start no services in there.
	as_root install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
	as_root cp /etc/hosts "$root/etc/"
	as_root touch "$root/throw-away-root"
	copy_checkout "$work/checkout"
	as_root mv "$work/checkout" "$root/"
}

# in_root [NAME=VALUE]... COMMAND...: run a command there, as root.  Mounts and
# processes live in namespaces of their own, and so end with the command.
in_root() {
	# shellcheck disable=SC2016 # the inner shell expands these
	as_root unshare --mount --ipc --pid --kill-child --mount-proc="$root/proc" sh -ec '
		mount -t tmpfs tmpfs "$0/dev/shm"
		exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
			DEBIAN_FRONTEND=noninteractive "$@"' "$root" "$@"
}

remove_root() {
	if grep -qF " $root" /proc/self/mountinfo; then
		die "not deleting $root, as something is mounted in it"
	fi
	as_root rm -rf --one-file-system "${root%/root}"
}
