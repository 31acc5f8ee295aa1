# The queries of the runbook print the right figures for a known load, under
# either sweep.
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use KnownLoad;
use PsqlScript;
use SweepTest;
use Test::More;

need_module('pg_prewarm');
my $buffers = 30011;
my $node = start_node('main', conf => "shared_buffers = $buffers\nbgwriter_delay = 10ms");
sparse_table($node, 10000);
restart_warm($node);

sub sql { return $node->safe_psql('postgres', shift) }

# Run the runbook's block that has some text.
sub run_block
{
	my ($text) = @_;
	my $row = psql_sampling($node, doc_code('docs/runbook.md', 'sql', $text));

	die $row->{error} if $row->{status} != 0;
	return $row;
}

# One search of a pool in which every buffer is hot.  Returns the p99 query's row.
sub stall
{
	my ($bound) = @_;

	sql(qq{
SET clocksweep_batch.max_sweep_ticks = $bound;
SELECT clocksweep_batch_reset(), probe_set_usage(5), probe_sweep(1)});
	return run_block('verdict');
}

my $row = stall('DEFAULT');
like("$row->{verdict}|$row->{bounded_sweeps}", qr/^no stall\|[1-9]/, 'a bounded search is no stall');
is(stall(0)->{verdict}, 'stalled', 'an unbounded one is');

# A session that is in the middle of a batch
{
	my $session = $node->background_psql('postgres');

	sql('SELECT probe_set_usage(0), probe_sweep(buffers) FROM clocksweep_batch_clock');
	my $pid = $session->query_safe(
		q{
SET clocksweep_batch.adaptive = off;
BEGIN;
SELECT pg_backend_pid() FROM probe_sweep(1)});
	$session->query_safe('SELECT probe_sweep(1)') if backend($node, $pid, 'held_buffers') == 0;
	$row = run_block('percent_waiting');
	like($row->{output}, qr/^pid\|$pid\nbackend_type\|client backend\nheld_buffers\|[1-9]/m,
		'who holds ticks is listed');
	is( $row->{percent_waiting},
		sprintf('%.2f', 100 * status($node, 'held_buffers + abandoned_buffers') / $buffers),
		'with the share of the pool that waits');

	sql("SELECT probe_sweep($buffers / 2)");
	cmp_ok(run_block('percent_waiting')->{max_passes_behind},
		'<=', 0.1, 'others adopt them within a tenth of a pass');
	$session->quit;
}

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
is(stall(0)->{verdict}, 'not measured', 'a stall that nothing measures is not called fine');

restart_with($node, 'clocksweep_batch.advisor = on');
wait_for($node, 'SELECT stalls IS NOT NULL FROM clocksweep_batch_stalls');
is(run_block('verdict')->{verdict}, 'no stall', "the advisor watches the server's own sweep");
watched_stall($node);
is(run_block('verdict')->{verdict}, 'stalled', 'and sees it stall');

# The A/B: the server's sweep, ours, and the server's again.  Each reset begins
# an interval, so that the test need not wait for one.
restart_with($node, "shared_buffers = 1009\nbgwriter_lru_maxpages = 0\ntrack_io_timing = on");
wait_for($node, 'SELECT count(*) > 0 FROM clocksweep_batch_intervals');
sql("CREATE TABLE t WITH (fillfactor = 10) AS SELECT repeat('x', 500) FROM generate_series(1, 5000)");
for my $enabled ('off', 'on', 'off')
{
	sql('SELECT clocksweep_batch_reset_advice()');
	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	sql(q{
SELECT clocksweep_batch_reset_advice();
SET enable_seqscan = off;
SELECT FROM t WHERE ctid = ANY (ARRAY(SELECT (i, 1)::text::tid FROM generate_series(0, 4999) i)) FOR UPDATE});
	wait_until_alone($node);
}
sql('SELECT clocksweep_batch_reset_advice()');

my $stretches = doc_code('docs/runbook.md', 'sql', 'reads_per_second') =~ s/;\s*$//r;
my $writes = server_major() >= 16 ? 't' : '';
is( sql("SELECT sweep, reads_per_second > 100, backend_writes_per_second > 100, writer_writes_per_second FROM ($stretches) s"),
	join("\n", map { "$_|t|$writes|0" } qw(server batched server)),
	'the A/B has a row for each stretch between switches, with its reads and writes');

done_testing();
