# Whatever keeps the sweep from running, the server starts, has its data, and
# says why.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

sub is_inactive
{
	my ($node, $reason, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		status(
			$node, q{
active, inactive_reason, clocksweep_batch_size(), batch_size_limit, buffers,
(SELECT count(*) FROM clocksweep_batch_backends), ticks}),
		"f|$reason|1|1|20011|0|",
		"the status says so $name");
}

sub restart_preloading
{
	my ($node, $libraries) = @_;

	return restart_with($node, "shared_preload_libraries = '$libraries'");
}

# Hand a stopped node's data directory over to another server.
sub move_data
{
	my ($from, $to) = @_;

	rename $from->data_dir, $to->data_dir or die "could not move data: $!";
	$to->append_conf('postgresql.conf', 'port = ' . $to->port);
	return;
}

my $patched = start_node('patched');
$patched->safe_psql('postgres',
	'CREATE TABLE numbers AS SELECT generate_series(1, 100000) n');
$patched->stop('immediate');

# As after a security update: the same data, settings and library.
my $stock = PostgreSQL::Test::Cluster->new('stock',
	install_path => stock_prefix());
move_data($patched, $stock);
$stock->start;

my $reason = 'the server was built without the buffer sweep hook patch';
like(
	slurp_file($stock->logfile),
	qr/WARNING:  clocksweep_batch is inactive: $reason/,
	'a stock server starts, with a warning');
$stock->safe_psql(
	'postgres', q{
DROP EXTENSION clocksweep_batch;
CREATE EXTENSION clocksweep_batch;
SELECT probe_set_usage(1), probe_sweep(100);
UPDATE numbers SET n = -n});
is_inactive($stock, $reason, 'on a stock server');
$stock->stop('immediate');

my $node = PostgreSQL::Test::Cluster->new('patched_again');
move_data($stock, $node);
$node->start;
is( status($node, 'active, (SELECT sum(n) FROM numbers)'),
	't|-5000050000',
	"each server recovers the other's data");

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
for my $when ('after a reload', 'after a restart')
{
	is( status($node, 'active, inactive_reason, clocksweep_batch_size()'),
		'f|"clocksweep_batch.enabled" is off|1',
		"enabled = off holds $when");
	$node->restart;
}
set_and_reload($node, 'clocksweep_batch.enabled', 'on');
is(status($node, 'active, clocksweep_batch_size()'),
	't|64', 'and can be undone without one');

unlike(restart_preloading($node, ''), qr/WARNING/, 'not preloading is no fault');
$reason = 'the library was not loaded via "shared_preload_libraries"';
$node->safe_psql('postgres',
	'DROP EXTENSION clocksweep_batch; CREATE EXTENSION clocksweep_batch');
is_inactive($node, $reason, 'when not preloaded');
like(
	($node->psql('postgres', 'SELECT clocksweep_batch_reset()'))[2],
	qr/ERROR:  clocksweep_batch has no counters to reset: $reason/,
	'so does a reset');

$reason = 'library "faulty_sweep" has already registered a buffer sweep';
like(
	restart_preloading($node, 'faulty_sweep,clocksweep_batch'),
	qr/WARNING:  clocksweep_batch is inactive: $reason/,
	'we give way to a library that came first');
is_inactive($node, $reason, 'beside a rival');

like(
	restart_preloading($node, 'clocksweep_batch,faulty_sweep'),
	qr/faulty_sweep is refused: library "clocksweep_batch" has already/,
	'and one that comes second is refused');
is(status($node, 'active'), 't', 'while we are active');

my $log = restart_with($node,
	"clocksweep_batch.batch_size = 5000\nclocksweep_batch.adaptiv = off");
like($log, qr/WARNING:  5000 is outside the valid range/, 'a bad value');
like(
	$log,
	qr/WARNING:  invalid configuration parameter name "clocksweep_batch.adaptiv"/,
	'or name in the file draws a warning');
is(status($node, "active, current_setting('clocksweep_batch.batch_size')"),
	't|0', 'and the default applies');

done_testing();
