# No search looks at more unpinned buffers than max_sweep_ticks, and one that is
# cut short finds a cold buffer elsewhere in the pool.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node('main',
	conf => "bgwriter_lru_maxpages = 0\ncheckpoint_timeout = 1d");

# Search once.  The buffers ahead look like the picture (see swap_headers()),
# and all others are hot.  Returns the ticks, the buffers aged, and whether the
# search was cut short.
$node->safe_psql(
	'postgres', q{
CREATE FUNCTION search(picture text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	first int := coalesce(b.next_held_buffer, s.next_victim_buffer)
		FROM clocksweep_batch_status s
		LEFT JOIN clocksweep_batch_backends b ON pid = pg_backend_pid();
	after text;
BEGIN
	PERFORM clocksweep_batch_reset(),
		swap_headers(rpad(repeat('5', first - 1) || picture, 20011, '5')), probe_sweep(1);
	after := swap_headers(repeat('0', 20011));
	RETURN concat_ws('|', longest_sweep, length(after) - length(replace(after, '4', '')),
		bounded_sweeps) FROM clocksweep_batch_clock;
END $$;

-- How many of so many surveys of the pictured pool take a buffer that looks as
-- wanted.  Buffers 1 to 2000 hold the catalogs; so many after them are dirty.
CREATE FUNCTION surveys(count int, picture text, wanted text, dirty int = 0)
RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	good int := 0;
	victim int;
BEGIN
	PERFORM mark_dirty(2001, dirty, true);
	FOR i IN 1 .. count LOOP
		PERFORM swap_headers(picture);
		victim := (probe_victims(1))[1];
		good := good + (substr(picture, victim, 1) = wanted)::int;
	END LOOP;
	PERFORM swap_headers(repeat('0', 20011)), mark_dirty(2001, dirty, false);
	RETURN good;
END $$});

my @cases = (
	[ 400, '5' x 150 . '0', '151|150|0', 'a cold buffer ends the search' ],
	[ 400, '', '200|200|1', 'where all are hot, half the bound is aged, and no more' ],
	[ 400, 'a' x 900, '1100|200|1', 'pinned buffers do not count' ],
	[ 1, 'aa', '3|0|1', 'a bound of 1 takes the first that is unpinned' ],
	[ 1, '0', '1|0|0', 'and is not cut short if that is cold' ],
	[ 2, '', '2|1|1', 'a bound of 2 the second' ],
	[ 'DEFAULT', '', '2048|2048|1', 'the default is 4096' ]);

for my $size (1, 64)
{
	$node->append_conf('postgresql.conf', "clocksweep_batch.batch_size = $size");
	restart_warm($node);

	# Move on to the buffers that are empty, and keep the rest of each batch.
	my $session = $node->background_psql('postgres');
	$session->query_safe('BEGIN; SELECT probe_sweep(3000)');
	for my $case (@cases)
	{
		my ($bound, $picture, $expected, $name) = @$case;

		is( $session->query_safe(
				"SET clocksweep_batch.max_sweep_ticks = $bound; SELECT search('$picture')"),
			$expected,
			"batches of $size: $name");
	}
	is( $session->query_safe(
			"SET clocksweep_batch.max_sweep_ticks = 0; SELECT search('')"),
		(5 * 20011 + 1) . '|0|0',
		"batches of $size: with no bound, it goes round five times");
	$session->quit;
}

sub surveys
{
	my ($arguments) = @_;

	return $node->safe_psql('postgres',
		"SET clocksweep_batch.max_sweep_ticks = 514; SELECT surveys($arguments)");
}

# With 2% cold, 0.6% of the surveys fail.  That is 6 of 1,000, and more than 24
# once in 10^8 runs.
my %layouts = (
	'in one run' => "rpad(repeat('5', 15000) || repeat('1', 401), 20011, '5')",
	'at every 50th buffer' => "rpad('', 20011, rpad('1', 50, '5'))",
	'in short runs' => "rpad('', 20011, rpad('111', 150, '5'))");
cmp_ok(surveys("1000, $layouts{$_}, '1'"), '>=', 976, "a survey finds 2% of cold buffers $_")
  for sort keys %layouts;

is(surveys("50, rpad('', 20011, '5542a'), '2'"), 50, 'with none cold, it takes the coldest');
my $dirty_are_colder = "rpad(repeat('5', 2000) || repeat('%d', 9000), 20011, '5')";
is(surveys(sprintf "50, $dirty_are_colder, '5', 9000", 3), 50, 'but a hot, dirty page last');
is(surveys(sprintf "50, $dirty_are_colder, '1', 9000", 1), 50, 'though not a cold, dirty one');

# A hot table fills 95% of the pool, and then cold pages overflow the rest.
sparse_table($node, 30_000);
$node->restart;
is( $node->safe_psql(
		'postgres', q{
PREPARE read(int, int) AS SELECT probe_read('pages', ARRAY(SELECT generate_series($1, $2)));
SELECT count(probe_read('pages', ARRAY(SELECT generate_series(1, 19000))))
FROM generate_series(1, 5) \gset
EXECUTE read(20000, 21000) \gset
SELECT bounded_sweeps > 0 FROM clocksweep_batch_clock;
EXECUTE read(1, 19000)}),
	"t\n19000",
	'cold reads evict no page of a hot table');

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
