# Set-up that cannot go on says why, and leaves nothing that looks finished.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use PostgreSQL::Test::Utils;
use Test::More;

my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
local $ENV{CLOCKSWEEP_CACHE} = "$dir/cache";
local $ENV{MAKEFLAGS} = '';

system_or_bail('rsync', '-r', '--exclude=*.o', 'Makefile', 'src', 'patches',
	"$dir/a checkout/");
command_fails_like(
	[ 'make', '-C', "$dir/a checkout", "PG_CONFIG=$ENV{STOCK_PREFIX}/bin/pg_config" ],
	qr{\AThe server headers .* lack the buffer sweep hook\.\n.*\n  patch -p1 < '\Q$dir\E/a checkout/patches/\d+/0001-.*\.patch'\n.*\nmake.*\n\z},
	'unpatched headers stop the build with one message');

{
	local $ENV{PG_TARBALL} = "$dir/my download.tar.bz2";

	command_fails_like([ 'scripts/lib/fetch', 'postgresql' ],
		qr/cannot read "\Q$ENV{PG_TARBALL}\E"/, 'a missing tarball is named');
	append_to_file($ENV{PG_TARBALL}, 'cut short');
	command_fails_like(
		[ 'scripts/lib/fetch', 'postgresql' ],
		qr/wrong checksum for "\Q$ENV{PG_TARBALL}\E"/,
		'so is one with a bad checksum');
}

{
	local $ENV{PG_TARBALL} = 'postgresql.tarball';
	local $ENV{PGTAP_TARBALL} = 'pgtap.tarball';
	my ($patch) = glob "patches/$ENV{PG_MAJOR}/*.patch";

	append_to_file("$dir/stale.patch",
		slurp_file($patch) =~ s/^ #include "postgres.h"/ #include "other.h"/mr);
	command_fails_like(
		[ 'scripts/lib/build-postgres', "$dir/stale.patch" ],
		qr/patch "\Q$dir\E\/stale.patch" does not apply/,
		'and a patch that would need fuzz');
	is(join(' ', map { -e "$_/finished" ? 'finished' : 'unfinished' } glob "$dir/cache/servers/*/"),
		'unfinished', 'whose build does not count as finished');
}

done_testing();
