# The scripts that fetch and build a server: set-up that cannot go on says why,
# and leaves nothing that looks finished.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use Digest::SHA 'sha256_hex';
use File::Path 'make_path';
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

skip_rest('needs the packages that "make test" installs')
  unless $ENV{STOCK_PREFIX};

my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
my $scripts = "$dir/a checkout/scripts";
local $ENV{CLOCKSWEEP_CACHE} = "$dir/cache";
local $ENV{PG_MAJOR} = 18;
delete local @ENV{qw(PG_TARBALL PGTAP_TARBALL)};

# A copy of the scripts in which a tiny tarball has every pinned checksum, and
# the makers' sites are out of reach.
make_path($scripts, "$dir/source", "$dir/bin");
append_to_file("$dir/source/file", "one\ntwo\nthree\n");
system_or_bail('tar', '-C', $dir, '-cf', "$dir/tiny.tar", 'source');
system_or_bail('cp', '-r', 'scripts/lib', $scripts);
system_or_bail('sed', '-Ei',
	's/[0-9a-f]{64}/' . sha256_hex(slurp_file("$dir/tiny.tar")) . '/',
	"$scripts/lib/fetch");
symlink '/bin/false', "$dir/bin/curl" or die "could not create link: $!";
local $ENV{PATH} = "$dir/bin:$ENV{PATH}";

{
	local $ENV{PG_MAJOR} = 14;

	command_fails_like(
		['scripts/server'],
		qr/PG_MAJOR must be one of 15 16 17 18 19, not "14"/,
		'another major version is refused');
}

{
	local $ENV{PG_TARBALL} = "$dir/my download.tar.bz2";

	command_fails_like([ "$scripts/lib/fetch", 'postgresql' ],
		qr/cannot read "\Q$ENV{PG_TARBALL}\E"/, 'a missing tarball is named');
	append_to_file($ENV{PG_TARBALL}, 'cut short');
	command_fails_like(
		[ "$scripts/lib/fetch", 'postgresql' ],
		qr/wrong checksum for "\Q$ENV{PG_TARBALL}\E"/,
		'so is one with a bad checksum');
}

{
	local @ENV{qw(PG_TARBALL PGTAP_TARBALL)} = ("$dir/tiny.tar") x 2;

	append_to_file("$dir/stale.patch",
		"--- a/file\n+++ b/file\n@@ -1,3 +1,3 @@\n other\n-two\n+2\n three\n");
	command_fails_like(
		[ "$scripts/lib/build-postgres", "$dir/stale.patch" ],
		qr/patch "\Q$dir\E\/stale.patch" does not apply to tiny.tar; .* how to rebase it/,
		'and a patch that would need fuzz');
	is(join(' ', map { -e "$_/finished" ? 'finished' : 'unfinished' } glob "$dir/cache/servers/*/"),
		'unfinished', 'whose build does not count as finished');
}

my @majors = map { m{/(\d+)$} } glob 'patches/*';
is_deeply([ sort(slurp_file('scripts/lib/fetch') =~ /^postgresql-(\d+)\) version=/gm) ],
	\@majors, 'each major with a patch has a pinned tarball');
is_deeply([ sort 18, slurp_file('.ci/steps') =~ / test PG_MAJOR=(\d+)$/gm ],
	\@majors, 'and a step in CI');

# Within a version of the hook API, only line numbers and context may differ.
my %changes;
for my $major (@majors)
{
	my $patch = slurp_file((glob "patches/$major/*.patch")[0]);

	$changes{$major} = join '', $patch =~ /^([-+].*\n)/gm or die "the patch for $major is empty";
}
is($changes{$_}, $changes{18}, "the patch for $_ makes the changes of 18's")
  for 15 .. 17;

SKIP:
{
	skip 'this system has no apt', 3 unless -x '/usr/lib/apt/apt-helper';

	# Debian's cloud images name their mirrors in a file.
	my ($version) = slurp_file('scripts/lib/fetch') =~ /^pgtap.* version=(\S+)/m;
	my $mirror = "$dir/mirror";
	my $packages = "Package: postgresql-18\nVersion: 18.0-1\nArchitecture: amd64\n";

	make_path("$mirror/dists/suite/main/binary-amd64",
		"$mirror/pool/main/p/pgtap", "$dir/apt/lists/partial", "$dir/apt/apt.conf.d");
	system_or_bail('cp', "$dir/tiny.tar",
		"$mirror/pool/main/p/pgtap/pgtap_$version.orig.tar.gz");
	append_to_file("$mirror/dists/suite/main/binary-amd64/Packages", $packages);
	append_to_file("$mirror/dists/suite/Release",
			"Label: Debian\nCodename: suite\nComponents: main\nSHA256:\n "
		  . join(' ', sha256_hex($packages), length $packages, "main/binary-amd64/Packages\n"));
	append_to_file("$dir/mirrors", "# nearest first\ncopy:$mirror\tpriority:1\n");
	append_to_file("$dir/apt/sources.list",
		"deb [trusted=yes] mirror+file:$dir/mirrors suite main\n");
	append_to_file("$dir/apt.conf",
		join '', qq{APT::Architecture "amd64"; Dir::State::status "/dev/null";\n},
		map { qq{Dir::$_ "$dir/apt";\n} } qw(Etc State Cache));
	local $ENV{APT_CONFIG} = "$dir/apt.conf";
	system_or_bail('apt-get', 'update');

	is((run_command([ "$scripts/lib/fetch", 'pgtap' ]))[0],
		"$dir/cache/downloads/pgtap-$version.tar.gz",
		'mirror+file: serves as the fallback for downloads');

	my @call = ('bash', '-c', '. scripts/lib/debian-root.sh; codename=suite; $0');
	is((run_command([ @call, 'server_versions' ]))[0],
		'18.0-1', 'and offers servers to rebuild');
	is( (run_command([ @call, 'apt_sources' ]))[0],
		"deb copy:$mirror suite main\ndeb-src copy:$mirror suite main",
		'in a root that goes to the mirror itself');
}

done_testing();
