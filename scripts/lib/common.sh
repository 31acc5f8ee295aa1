# shellcheck shell=bash
#
# Shared by all scripts: a clean environment, messages, system packages, the
# cache, and running things as a user that the server accepts.

set -euo pipefail
umask 022

# What users export for their own servers must not reach ours.  libpq gains
# variables with each release, so go by the form of the name.
for variable in "${!PG@}"; do
	[[ $variable =~ ^(PG_.*|PGTAP_TARBALL|PGCTLTIMEOUT)$ ]] || unset "$variable"
done
unset PG_CONFIG PG_COLOR PG_OOM_ADJUST_FILE LD_LIBRARY_PATH

# Nor may our builds inherit flags, or everyday names that mean much to PGXS.
unset MAKEFLAGS MFLAGS MAKELEVEL GNUMAKEFLAGS MAKEFILES DESTDIR VPATH
unset CC CFLAGS CPPFLAGS LDFLAGS LIBS COPT PROFILE
unset DATA DOCS EXTENSION HEADERS MODULES PROGRAM SCRIPTS

# These change what tools do or print.  Root's TMPDIR can be closed to the
# server's user, and ssh passes on locales that initdb does not find here.
unset CDPATH POSIXLY_CORRECT GREP_OPTIONS TAR_OPTIONS GZIP PERL_UNICODE PERL5OPT PYTHONHOME
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE TMPDIR LANGUAGE "${!LC_@}"
export LANG=C.UTF-8

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

# Progress goes to stderr, since some scripts print a path as their result.
say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

# Root's home is often closed to the user that has to run the server.
if [[ -n ${CLOCKSWEEP_CACHE:-} ]]; then
	cache=$(realpath -m -- "$CLOCKSWEEP_CACHE")
elif ((EUID == 0)); then
	cache=/var/cache/clocksweep_batch
else
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/clocksweep_batch
fi
[[ $cache =~ ^[[:alnum:]/._+@-]+$ ]] ||
	die "PostgreSQL cannot be built under \"$cache\": set CLOCKSWEEP_CACHE to a path without spaces or special characters"

export PG_MAJOR=${PG_MAJOR:-18}

# need_supported_major: a major is supported if it has a patch.
need_supported_major() {
	local patch_dirs=("$top"/patches/*)

	[[ $PG_MAJOR =~ ^[0-9]+$ && -d $top/patches/$PG_MAJOR ]] ||
		die "PG_MAJOR must be one of ${patch_dirs[*]##*/}, not \"$PG_MAJOR\""
}

# Prefix for commands that refuse to run as root.
unprivileged=()
if ((EUID == 0)); then
	# shellcheck disable=SC2034 # for the scripts that source this
	unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups
		env HOME=/nonexistent USER=nobody LOGNAME=nobody)
fi

# hand_over PATH...: let commands run with that prefix write there.
hand_over() {
	((EUID != 0)) || chown -R nobody: "$@"
}

# on_exit COMMAND: clean up as the script ends, undisturbed by a second Ctrl-C.
on_exit() {
	# shellcheck disable=SC2064 # the command is code, to be expanded later
	trap "trap '' HUP INT TERM; $1" EXIT
}

# take_lock DESCRIPTOR NAME: wait for the lock on an open file that guards NAME.
take_lock() {
	flock --nonblock "$1" && return
	say "Waiting for another run that is using $2"
	flock --timeout 3600 "$1" || die "another run has been using $2 for an hour"
}

# as_root COMMAND...
as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_packages PACKAGE...: install those Debian packages that are missing.
need_packages() {
	local package missing=()

	if ! command -v apt-get >/dev/null; then
		say "Not a Debian or Ubuntu system; assuming the equivalents of: $*"
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "Installing system packages: ${missing[*]}"
	as_root apt-get update -qq >&2 || true # one stale source need not stop us
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
		-o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" >&2 ||
		die "could not install packages; as root, run: apt-get install ${missing[*]}"
}

# logged LOG COMMAND...: run quietly, with a sign of life every 20 seconds, and
# show the end of the log on failure.
logged() {
	local log=$1 start=$SECONDS
	shift

	"$@" 2>&1 | tee -a "$log" | while read -r _; do
		if ((SECONDS - start >= 20)); then
			start=$SECONDS
			printf '    ... %d lines of log\n' "$(wc -l <"$log")" >&2
		fi
	done || {
		tail -n 30 "$log" >&2
		die "\"$*\" failed; the full log is $log"
	}
}

# digest: a short hash of stdin, for cache keys.
digest() { sha256sum | cut -c1-12; }

# copy_checkout DIR: mirror the sources, without build products, into DIR.
# Working on a copy keeps the checkout clean, and works even if it has spaces
# in its path or is closed to other users.  Files are compared by content, so
# that make sees a new time on exactly those that changed.
copy_checkout() {
	mkdir -p "$1"
	rsync -rlE --checksum --delete --chmod=a+rX --exclude=.git \
		--exclude-from="$top/.gitignore" "$top/" "$1/"
}

# fresh_copy DIR: replace DIR with a copy of the checkout, once no other run is
# using it.  The lock stays on descriptor 9, which servers must not inherit.
fresh_copy() {
	exec 9>"$1.lock"
	take_lock 9 "$1"
	rm -rf "$1"
	copy_checkout "$1"
}
