# No search looks at more unpinned buffers than max_sweep_ticks, and one that
# has to settle for a warm buffer takes the best that it can expect.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node('main',
	conf => "bgwriter_lru_maxpages = 0\ncheckpoint_timeout = 1d");

# Search once.  The buffers ahead look like the picture (see swap_headers()),
# so many of them are dirty, and all others are hot.  Returns the victim's
# place in the picture, and what the clock says.
$node->safe_psql(
	'postgres', q{
CREATE FUNCTION search(picture text, dirty int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	first int := coalesce(b.next_held_buffer, s.next_victim_buffer)
		FROM clocksweep_batch_status s
		LEFT JOIN clocksweep_batch_backends b ON pid = pg_backend_pid();
	victim int;
BEGIN
	PERFORM clocksweep_batch_reset(), mark_dirty(first, dirty, true),
		swap_headers(rpad(repeat('5', first - 1) || picture, 20011, '5'));
	victim := (probe_victims(1))[1];
	PERFORM swap_headers(repeat('0', 20011)), mark_dirty(first, dirty, false);
	RETURN concat_ws('|', victim - first + 1, longest_sweep, bounded_sweeps)
		FROM clocksweep_batch_clock;
END $$});

my @cases = (
	[ 400, '5' x 150 . '0', 0, 151, 0, 'a cold buffer ends the search' ],
	[ 400, '', 0, 201, 1, 'where all are hot, half the bound is enough' ],
	[ 400, '52' . '5' x 248 . '32', 0, 252, 1, 'it holds out for the lowest count seen' ],
	[ 400, '5' x 65 . '2' . '5' x 184 . '32', 0, 252, 1, 'wherever that was' ],
	[ 400, '52', 0, 301, 1, 'but not in the last quarter' ],
	[ 400, '', 350, 351, 1, 'it prefers a clean buffer' ],
	[ 400, '5' x 250 . '0', 350, 251, 0, 'though not to a cold one' ],
	[ 400, '', 500, 400, 1, 'and takes a dirty one at the bound' ],
	[ 400, 'a' x 900, 0, 1101, 1, 'pinned buffers do not count' ],
	[ 1, 'aa', 5, 3, 1, 'a bound of 1 takes the first that is unpinned' ],
	[ 2, '', 5, 2, 1, 'a bound of 2 the second' ],
	[ 'DEFAULT', '', 5000, 4096, 1, 'the default is 4096' ]);

for my $size (1, 64)
{
	$node->append_conf('postgresql.conf', "clocksweep_batch.batch_size = $size");
	restart_warm($node);

	# Move on to the buffers that are empty, and keep the rest of each batch.
	my $session = $node->background_psql('postgres');
	$session->query_safe('BEGIN; SELECT probe_sweep(3000)');
	for my $case (@cases)
	{
		my ($bound, $picture, $dirty, $ticks, $bounded, $name) = @$case;

		is( $session->query_safe(
				"SET clocksweep_batch.max_sweep_ticks = $bound; SELECT search('$picture', $dirty)"
			),
			"$ticks|$ticks|$bounded",
			"batches of $size: $name");
	}
	is( $session->query_safe(
			"SET clocksweep_batch.max_sweep_ticks = 0; SELECT search('', 0)"),
		'1|' . (5 * 20011 + 1) . '|0',
		"batches of $size: with no bound, it goes round five times");
	$session->quit;
}

# Writers evict each other's hot and dirty pages.
restart_with($node, "shared_buffers = 128\nclocksweep_batch.max_sweep_ticks = 1");
$node->safe_psql('postgres',
	'CREATE TABLE t (id serial PRIMARY KEY, pad text) WITH (fillfactor = 10)');
run_pgbench($node, "INSERT INTO t (pad) SELECT repeat('x', 500) FROM generate_series(1, 10)",
	'--client=4', '--transactions=50');
is( $node->safe_psql(
		'postgres', q{
SET enable_seqscan = off;
SELECT count(pad), sum(id), (SELECT bounded_sweeps > 1000 FROM clocksweep_batch_clock)
FROM t WHERE id > 0}),
	'2000|2001000|t',
	'a bound of 1 loses no row');

done_testing();
