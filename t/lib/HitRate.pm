# Hit rates of sessions that take turns.  One session drives all others, and
# nothing else touches a buffer, so a run always gives the same result.
# Workloads of bursts leave ticks waiting, and suffer if those are walked late.
package HitRate;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use List::Util qw(sum);
use PostgreSQL::Test::Utils;
use SweepAudit;
use SweepTest;
use Test::More;

our @EXPORT = qw(start_turns_node hit_rate bursts random_bursts loses_no_hits $PAGES);

our $PAGES = 50_000;

# A node whose table "pages" is so large.
sub start_turns_node
{
	my ($pages) = @_;
	my $node = start_node('main',
		conf => "$SMALL_POOL bgwriter_lru_maxpages = 0\ncheckpoint_timeout = 1d");

	$node->safe_psql(
		'postgres', q{
CREATE EXTENSION dblink;
CREATE PROCEDURE read_each(pages int[], INOUT hits bigint = 0) LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1 .. cardinality(pages) LOOP
		hits := hits + probe_read('pages', pages[i:i]);
		COMMIT;
	END LOOP;
END $$;
CREATE FUNCTION take_turns(turns text, query text) RETURNS bigint LANGUAGE sql AS $$
SELECT sum(hits) FROM string_to_table(turns, ';') turn, split_part(turn, ',', 1) who,
	dblink(who, format(query, '{' || substr(turn, length(who) + 2) || '}')) d (hits int)
$$});
	sparse_table($node, $pages);
	return $node;
}

# hit_rate(NODE, WORKLOAD, ENABLED): restart, run it, and return the percentage.
#
#   sessions => N
#   warm_up  => [ TURN, ... ]   a turn is [ SESSION, PAGE, ... ]
#   turns    => [ TURN, ... ]   those that count
#   conf     => '...'           settings, which stay
#   each     => 1               a transaction for each page, not each turn
#   setup    => '...'           SQL for each session, such as BEGIN
sub hit_rate
{
	my ($node, $workload, $enabled) = @_;
	my $connstr = $node->connstr('postgres');
	my $setup = $workload->{setup} // 'RESET ALL';
	my $query =
	  $workload->{each} ? 'CALL read_each(%L)' : "SELECT probe_read('pages', %L)";

	for my $part ('warm_up', 'turns')
	{
		unlink $node->data_dir . "/$part";
		append_to_file($node->data_dir . "/$part",
			join ';', map { join ',', @$_ } @{ $workload->{$part} });
	}
	$node->append_conf('postgresql.conf',
		"clocksweep_batch.enabled = $enabled\n" . ($workload->{conf} // ''));
	restart_warm($node);
	status($node, 'clocksweep_batch_size() > 1') eq ($enabled eq 'on' ? 't' : 'f')
	  or die "the comparison would be void: batches are not $enabled";

	# Let each session fill its caches before anything counts.
	my $hits = $node->safe_psql(
		'postgres', qq{
SELECT count(dblink_connect(i::text, \$\$$connstr\$\$) || dblink_exec(i::text, '$setup')),
       string_agg(i || ',0', ';') AS everyone, \$\$$query\$\$ AS query
FROM generate_series(0, $workload->{sessions} - 1) i \\gset
PREPARE play(text, text) AS SELECT take_turns(coalesce(pg_read_file(\$1), \$2), :'query');
EXECUTE play(NULL, :'everyone') \\gset
SELECT probe_set_usage(0), clocksweep_batch_reset() \\gset
EXECUTE play('warm_up', NULL) \\gset
SELECT clocksweep_batch_reset() \\gset
EXECUTE play('turns', NULL)});

	return 100 * $hits / sum(map { $#$_ } @{ $workload->{turns} });
}

# The page of reference i.  d is how far apart the uses of a page are.
my %patterns = (
	queue => sub { my ($i, $d) = @_; int($i / 2) - $i % 2 * $d },
	triple => sub { my ($i, $d) = @_; int($i / 3) - $i % 3 * int($d / 2) },
	window => sub { my ($i, $d) = @_; int($i / 4 + rand(1.5 * $d)) },
	uniform => sub { my ($i, $d) = @_; int rand(4 * $d) },
	zipf => sub { int $PAGES**rand() });

# How a session's turns begin and end
my %styles = (
	commit => 'RESET ALL',
	open => 'BEGIN',
	keep => 'SET clocksweep_batch.abandon_at_xact_end = off',
	fixed => 'SET clocksweep_batch.adaptive = off; BEGIN');

# Sessions take turns at reading a burst of pages each.  With "irregular", both
# the order and the length are random.
sub bursts
{
	my (%case) = @_;
	my ($i, $turn) = (0, 0);
	my %workload = (
		name => join(', ', map { "$_ $case{$_}" } sort keys %case),
		sessions => $case{sessions},
		setup => $styles{ $case{style} },
		conf => qq{
shared_buffers = $case{buffers}
max_connections = @{[ $case{sessions} + 5 ]}
clocksweep_batch.batch_size = $case{batch_size}
});

	for my $part ([ warm_up => 3 ], [ turns => 8 ])
	{
		while ($i < $part->[1] * $case{buffers})
		{
			my $length = $case{irregular} ? 1 + rand 2 * $case{burst} : $case{burst};

			push @{ $workload{ $part->[0] } },
			  [
				$case{irregular} ? int rand $case{sessions} : $turn++ % $case{sessions},
				map { $patterns{ $case{pattern} }->($i++, $case{distance}) % $PAGES }
				  1 .. $length
			  ];
		}
	}
	return \%workload;
}

# The same for a case that is drawn by a seed, on a pool of one of these sizes.
sub random_bursts
{
	my ($seed, @pools) = @_;

	seed_case($seed);
	my $buffers = pick(@pools);

	return bursts(
		buffers => $buffers,
		sessions => pick(grep { $_ * 50 < $buffers } 2, 4, 12, 30, 90, 300),
		batch_size => pick(8, 32, 64, 64, 256, 1024),
		burst => int 5 * 400**rand(),
		irregular => pick(0, 1),
		style => pick(sort keys %styles),
		pattern => pick(qw(queue queue triple), sort keys %patterns),
		distance => int $buffers * (0.1 + rand 0.6));
}

# Test a workload against the server's own hit rate, which is returned, and
# need not be measured again for the same pages.
sub loses_no_hits
{
	my ($node, $workload, $stock) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$stock //= hit_rate($node, $workload, 'off');
	my $loss = $stock - hit_rate($node, $workload, 'on');

	cmp_ok($loss, '<=', 0.5, sprintf '%.3f points of %.1f lost with %s',
		$loss, $stock, $workload->{name});
	return $stock;
}

1;
