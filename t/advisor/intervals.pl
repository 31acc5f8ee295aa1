# clocksweep_batch_intervals says what was in use in each interval, and who
# wrote the dirty victims.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main', conf => "track_io_timing = on\nbgwriter_lru_maxpages = 0\nbgwriter_delay = 10ms");
my $rows = "SELECT repeat('x', 500) FROM generate_series(1, 3 * $POOL)";
$node->safe_psql('postgres', "CREATE TABLE t (pad) WITH (fillfactor = 10) AS $rows");

# Dirty every page of a table, through no ring.
sub dirty
{
	my ($table) = @_;

	return "SET enable_seqscan = off; SELECT count(*) AS n FROM (SELECT FROM $table
		WHERE ctid = ANY (ARRAY(SELECT (i, 1)::text::tid FROM generate_series(0, 3 * $POOL) i)) FOR UPDATE) AS l \\gset\n";
}

# The start of an interval is counted back from the time of the query, so it is not
# exactly that of the reset which began it.
sub since_reset
{
	my ($columns) = @_;

	return "WITH intervals AS MATERIALIZED (TABLE clocksweep_batch_intervals)
		SELECT $columns FROM intervals WHERE started >= (SELECT started FROM intervals
			ORDER BY abs(extract(epoch FROM started - (SELECT min(since) FROM clocksweep_batch_forecast))) LIMIT 1)";
}

# Run some SQL on a clean pool, in intervals of its own, and select from those.
sub after
{
	my ($load, $columns) = @_;

	return split /\|/, $node->safe_psql(
		'postgres', qq{
CHECKPOINT; $SETTLE
SELECT pg_stat_reset_shared('bgwriter'), clocksweep_batch_reset_advice(), next_round() \\gset
$load $SETTLE} . since_reset($columns)), -1;
}

my $writes = 'sum(backend_writes), sum(backend_write_ms), sum(writer_writes), sum(writer_stops)';
if (server_major() >= 16)
{
	my @got = after("SELECT pg_stat_reset_shared('io') \\gset\n$SETTLE" . dirty('t') . 'CHECKPOINT;', $writes);
	my @true = split /\|/, $node->safe_psql('postgres', q{SELECT writes, write_time FROM pg_stat_io
		WHERE backend_type = 'client backend' AND object = 'relation' AND context = 'normal'});

	cmp_ok($true[0], '>', $POOL, 'with the background writer off, a query writes its victims');
	near($got[0], $true[0], 1, "backend_writes has those, and not the checkpointer's");
	near($got[1], $true[1], 1, 'backend_write_ms has their time');
	is("@got[2, 3]", '0 0', 'the background writer has done nothing');

	@got = after('SET track_io_timing = off;' . dirty('t'),
		"sum(backend_writes) > $POOL, count(backend_write_ms) FILTER (WHERE backend_writes > 0)");
	is("@got", 't 0', 'writes that were not timed have no time');

	# Each of these writes three pools of pages.  Its catalogs take a few victims.
	for (
		[ 'a bulk write', "CREATE TABLE bulk WITH (fillfactor = 10) AS $rows;" ],
		[ 'vacuum', 'VACUUM (FREEZE) bulk;' ],
		[ 'a temporary table', "CREATE TEMP TABLE own WITH (fillfactor = 10) AS $rows;" . dirty('own') ])
	{
		cmp_ok((after($_->[1], $writes))[0], '<', $POOL / 10, "the writes of $_->[0] are left out");
	}
}
else
{
	is(join('|', after(dirty('t'), $writes)), '||0|0', "on 15, backends' writes are not known");
}

set_and_reload($node, 'bgwriter_lru_maxpages', 2);
after(dirty('t'), 1);
set_and_reload($node, 'bgwriter_lru_maxpages', 0);
wait_for($node, since_reset('sum(writer_stops) > 0'));
wait_for($node,
	since_reset('(sum(writer_writes), sum(writer_stops)) = (SELECT buffers_clean, maxwritten_clean FROM pg_stat_bgwriter)'));

is( $node->safe_psql(
		'postgres', q{
SELECT (SELECT array_agg(observed_reads) FROM (SELECT * FROM clocksweep_batch_intervals LIMIT 2) AS i)
     = (SELECT array_agg(observed_reads) FROM (SELECT * FROM clocksweep_batch_history WHERE size_factor = 1 LIMIT 2) AS h)}),
	't',
	"the intervals are the history's");

# What was in use.  The interval of a switch has no value for what was switched.
my $in_use = q{format('%s/%s', sweep, probation)};
for (
	[ 'probation', 'on', 'batched/f', 'batched/', 'batched/t' ],
	[ 'enabled', 'off', 'batched/t', '/', 'server/f' ])
{
	my ($setting, $value, $before, $during, $afterwards) = @$_;

	is((after('', $in_use))[0], $before, "before $setting = $value");
	set_and_reload($node, "clocksweep_batch.$setting", $value);
	like($node->safe_psql('postgres', since_reset($in_use)), qr/^\Q$during\E$/m, 'during the switch');
	is((after('', $in_use))[0], $afterwards, 'and after it');
}

done_testing();
