# Loads on several relations, and a comparison of clocksweep_batch_relations with
# what each of them reads after a restart.
package RelationsTest;

use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use Exporter 'import';
use ForecastTest;
use List::Util qw(max sum);
use SweepTest;
use Test::More;

our @EXPORT = qw(start_relations_node in_steps mixing true_by_relation);

# As start_advised_node(), with pg_buffercache.
sub start_relations_node
{
	my ($name, %options) = @_;

	need_module('pg_buffercache');
	my $node = start_advised_node($name, %options);
	$node->safe_psql('postgres', 'CREATE EXTENSION pg_buffercache');
	return $node;
}

# in_steps(COUNT, EXPRESSION): SQL that evaluates it for so many values of i, in
# step with the worker.
sub in_steps
{
	my ($count, $expression) = @_;

	return qq{
DO \$\$ DECLARE worker int := worker(); step int := step(); BEGIN
	FOR low IN 0 .. $count - 1 BY step LOOP
		PERFORM $expression FROM generate_series(low, least(low + step, $count) - 1) i;
		PERFORM await_round(worker);
	END LOOP;
END \$\$;
};
}

# mixing(TABLE => PAGES, ...): an expression that reads those tables by turns, at random.
sub mixing
{
	my @tables = @_;
	my $turns = @tables / 2;

	return "CASE i % $turns " . join('', map {
		"WHEN $_ THEN probe_read('$tables[2 * $_]', ARRAY[floor(random() * $tables[2 * $_ + 1])::int]) "
	} 0 .. $turns - 1) . 'END';
}

my $OURS = "pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')";
my $ANSWER = qq{
SELECT (SELECT json_object_agg(relname, pg_stat_get_blocks_fetched(oid) - pg_stat_get_blocks_hit(oid)) FROM $OURS) AS reads,
       (SELECT json_agg(r) FROM clocksweep_batch_relations r) AS rows,
       (SELECT json_object_agg(relfilenode, n) FROM
           (SELECT relfilenode, count(*) AS n FROM pg_buffercache WHERE relfilenode > 0 GROUP BY 1) c) AS buffers};

# true_by_relation(NODE, NAME, EXPRESSION, BUFFERS, [FACTOR, PROBATION]...): run a
# load of in_steps() with so many buffers, and test the view against restarts with
# those other pools.  Returns the rows for the last, each with its "truth".
sub true_by_relation
{
	my ($node, $name, $expression, $buffers, @pools) = @_;
	my $scenario = {
		buffers => $buffers,
		warm_up => in_steps(20 * $buffers, $expression)
		  . "$FLUSH SELECT count(pg_stat_reset_single_table_counters(oid)) FROM $OURS \\gset\n",
		load => in_steps(10 * $buffers, $expression),
		ask => $ANSWER
	};
	my $result = measure($node, $scenario);
	my ($today, $all, $resident) = @{ $result->{answer} }{qw(reads rows buffers)};
	my @listed = grep { $_->{relation} && exists $today->{ $_->{relation} } } @$all;
	my @rows;

	my $within = sub {
		my ($percent, $whole, $what, @errors) = @_;
		my $worst = 100 * max(map { abs } @errors) / $whole;

		return cmp_ok($worst, '<=', $percent, sprintf '%s: %s, at worst %.2f%% out', $name, $what, $worst);
	};

	$within->(2, $buffers, 'buffers', map { $_->{buffers} - ($resident->{ $_->{relfilenode} } // 0) } @listed);
	$within->(5, $result->{reads}, 'pages_in', map { $_->{pages_in} - $today->{ $_->{relation} } } @listed);
	is(join(' ', map { $_->{relation} } grep { $_->{scanned} } @listed), '', "$name: none is scanned");
	is( join(' ', map { $_->{caveat_code} // () } grep { $_->{pages_in} > $result->{reads} / 10 } @$all),
		'', "$name: a row with a tenth of the reads has no caveat");

	for my $suffix ('', '_with_probation')
	{
		$within->(0.5, $result->{reads}, "the sums of reads_saved$suffix", map {
			my $row = $_;
			$row->{observed_reads} - $row->{"reads$suffix"} -
			  sum(map { $_->{"reads_saved$suffix"} } grep { $_->{size_factor} == $row->{size_factor} } @$all)
		} @{ $result->{forecast} });
	}

	for my $pool (@pools)
	{
		my ($factor, $probation) = @$pool;
		my $column = $probation ? 'reads_saved_with_probation' : 'reads_saved';
		my $then = measure($node, $scenario, factor => $factor, %STOCK,
			$probation ? (enabled => 'on', probation => 'on') : ())->{answer}{reads};
		my %saved = map { $_ => $today->{$_} - $then->{$_} } keys %$today;

		# The row for all others gets what the listed ones leave.
		@rows = map { +{ %$_, truth => delete $saved{ $_->{relation} } } } grep { $_->{size_factor} == $factor } @listed;
		push @rows, map { +{ %$_, truth => sum(0, values %saved) } }
		  grep { $_->{size_factor} == $factor && !$_->{relfilenode} } @$all;

		note "$column at $factor: ", $_->{relation} // 'others', " $_->{$column} for $_->{truth}, of $_->{pages_in}" for @rows;
		$within->(5, $result->{reads}, "$column at $factor", map { $_->{$column} - $_->{truth} } @rows);
	}
	return @rows;
}

1;
