# A pinned buffer is never a victim, an unpinned one is always found, and the
# server does not take a sweep's word for it.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node(
	'main', conf => qq{$SMALL_POOL
clocksweep_batch.adaptive = off
clocksweep_batch.abandon_at_xact_end = off
});
restart_warm($node);
is(status($node, 'clocksweep_batch_size()'), 64, 'batching is in force');

my $session = $node->background_psql('postgres', on_error_stop => 0);
$session->query_safe(
	q{
CREATE FUNCTION find_only_buffer(tries int, OUT hits int, OUT scans bigint)
LANGUAGE plpgsql AS $$
DECLARE
	spare int;
BEGIN
	hits := 0;
	scans := all_pinned_scans FROM clocksweep_batch_status;
	FOR i IN 1 .. tries LOOP
		-- Hold a batch, and bring the hand round to just before it.  A pass's
		-- worth of ticks then visits the batch twice and misses the spare.
		WHILE held_buffers < 20 FROM clocksweep_batch_backends
			WHERE pid = pg_backend_pid()
		LOOP
			PERFORM probe_sweep(1);
		END LOOP;
		PERFORM probe_advance_hand(buffers - 64) FROM clocksweep_batch_status;
		spare := (next_victim_buffer + buffers - 2 - i % 10) % buffers + 1
			FROM clocksweep_batch_status;

		PERFORM probe_set_usage(i % 6), probe_pin_all(ARRAY[spare]);
		hits := hits + (probe_victims(1) = ARRAY[spare])::int;
		PERFORM probe_unpin_all(), probe_set_usage(0);
	END LOOP;
	scans := all_pinned_scans - scans FROM clocksweep_batch_status;
END $$});
my ($found, $scans) = split /\|/,
  $session->query_safe('SELECT * FROM find_only_buffer(1000)');
is($found, 1000, 'an old batch does not hide the only unpinned buffer');
cmp_ok($scans, '>=', 990, 'though the ticks alone would have missed it');

is( $session->query_safe(
		q{
SELECT array_agg(DISTINCT victim ORDER BY victim)
FROM (SELECT probe_pin_all('{1,64,5003}'), probe_victims(500) victims, probe_unpin_all()) v,
     unnest(victims) victim}),
	'{1,64,5003}',
	'only unpinned buffers are victims');
$session->quit;

my ($result, $out, $err) = $node->psql(
	'postgres', q{
\set VERBOSITY verbose
PREPARE unpin AS SELECT probe_unpin_all();
EXECUTE unpin;
SELECT probe_pin_all('{}'), probe_sweep(1);
EXECUTE unpin;
SELECT 'recovered', probe_sweep(1);
},
	on_error_stop => 0);
like(
	$err,
	qr/ERROR:  XX000: no unpinned buffers available/,
	"with all pinned, the error is the server's usual one");
like($out, qr/recovered/, 'the session goes on');
wait_until_alone($node);
ticks_add_up($node, 'after that error');
$node->stop;

$node = start_node('faulty', preload => 'faulty_sweep');
my %refusals =
  server_major() < 19
  ? (untaken => 'unlocked', pinned => 'pinned', wanted => 'pinned')
  : (untaken => 'unpinned', pinned => 'already pinned', wanted => undef);
for my $fault (sort keys %refusals)
{
	my $refusal = $refusals{$fault};

	($result, $out, $err) = $node->psql(
		'postgres', qq{
SELECT probe_sweep(1);
SELECT set_config('faulty_sweep.returns', '$fault', true), probe_sweep(1)});
	like(
		$err,
		$refusal ? qr/ERROR:  buffer sweep "faulty_sweep" returned $refusal buffer \d+/ : qr/\A\z/,
		'the server ' . ($refusal ? 'refuses' : 'accepts') . " a victim that is $fault");
}
is($node->safe_psql('postgres', 'SELECT probe_set_usage(0), true'),
	'|t', 'and leaves no header locked');

done_testing();
