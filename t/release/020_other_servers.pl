# One source tree is built for one server after another, with no "make clean".
use strict;
use warnings FATAL => 'all';

use NewUser;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $clone = fresh_clone();
my $install = 'make install PG_CONFIG="$server/bin/pg_config"';

# Install the extension into a server, and start a cluster that preloads it.
sub install_and_start
{
	my ($name, $prefix) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, install_path => $prefix);

	shell_ok("$name: installs", $clone, $install, server => $prefix);
	$node->init(force_initdb => 1);
	$node->append_conf('postgresql.conf',
		"shared_preload_libraries = 'clocksweep_batch'");
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch');
	return $node;
}

# A copy of the patched 18 with one of its files edited by sed.
sub edited_server
{
	my ($file, $edit) = @_;
	my $prefix = own_server();

	system_or_bail('sed', '-i', $edit, "$prefix/$file");
	return $prefix;
}

# The server refuses a library with a single object file of another major.
my $newer = own_server();
is(status(install_and_start('newer', $newer), 'active'), 't', '18 is active');
unlike(shell_ok('installs again', $clone, $install, server => $newer),
	qr/ -c -o /, 'the same server needs no compiling');
is(status(install_and_start('older', own_server($ENV{OLD_PREFIX})), 'active'),
	't', '15 is active after 18');

my $node = install_and_start(
	'other_api',
	edited_server(
		'include/server/storage/buf_internals.h',
		's/\(define BUFFER_SWEEP_API_VERSION\) .*/\1 99/'));
my $reason = qr/API version \d+, but the library needs version 99/;
ok($node->log_contains(qr/WARNING: .*$reason/),
	'a hook of another API version draws a warning');
like(status($node, 'active, inactive_reason'),
	qr/^f\|.*$reason/, 'and leaves the sweep inactive');

for my $case (
	[ 'stock headers', $ENV{STOCK_PREFIX}, qr/lack the buffer sweep hook/ ],
	[
		'another major version',
		edited_server(
			'lib/pgxs/src/Makefile.global',
			's/^MAJORVERSION = .*/MAJORVERSION = 17/'),
		qr/PostgreSQL 17 is not supported; see "Porting"/
	])
{
	my ($name, $prefix, $message) = @$case;
	my ($ok, $output) =
	  shell($clone, 'make PG_CONFIG="$server/bin/pg_config"', server => $prefix);

	ok(!$ok, "$name: refused");
	like($output, $message, "$name: says why");
}

done_testing();
