# One source tree is built for one server after another, with no "make clean",
# and one library serves a stock and a patched server of its major version.
use strict;
use warnings FATAL => 'all';

use NewUser;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $clone = fresh_clone();
my $install = 'make install PG_CONFIG="$server/bin/pg_config"';

# Start a cluster of that server, which preloads the library.
sub start
{
	my ($name, $prefix) = @_;
	my $node = start_preloading($name, $prefix);

	$node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch');
	return $node;
}

# Install the extension into a server, and return that.
sub installed
{
	my ($name, $prefix) = @_;

	shell_ok("$name: installs", $clone, $install, server => $prefix);
	return $prefix;
}

# A copy of a server, with the very library that was last built for another.
sub with_last_library
{
	my ($original) = @_;
	my $prefix = own_server($original);

	system_or_bail('cp', "$clone/clocksweep_batch.so", "$prefix/lib");
	system_or_bail('cp', glob('clocksweep_batch*.{sql,control}'),
		"$prefix/share/extension");
	return $prefix;
}

# The server refuses a library with a single object file of another major.
my $newer = installed('newer', own_server());
is(status(start('newer', $newer), 'active'), 't', '18 is active');
unlike(shell_ok('installs again', $clone, $install, server => $newer),
	qr/ -c -o /, 'the same server needs no compiling');
like(
	status(start('to_stock', with_last_library(stock_prefix())), 'inactive_reason'),
	qr/without the buffer sweep hook/,
	'that library loads into a stock server');

is(status(start('older', installed('older', own_server($ENV{OLD_PREFIX}))), 'active'),
	't', '15 is active after 18');

my $stock = installed('stock', own_server(stock_prefix()));
is(status(start('to_patched', with_last_library()), 'active'),
	't', 'a library built for a stock server sweeps in a patched one');

# The library of some later release
system_or_bail('sed', '-i', 's/\(define SWEEP_API_VERSION\) .*/\1 99/',
	"$clone/src/hook_api.h");
installed('other API', $stock);
my $node = start('other_api', with_last_library());
my $reason = qr/API version 1, but the library needs version 99/;
ok($node->log_contains(qr/WARNING: .*$reason/),
	'a hook of another API version draws a warning');
like(status($node, 'active, inactive_reason'),
	qr/^f\|.*$reason/, 'and leaves the sweep inactive');

done_testing();
