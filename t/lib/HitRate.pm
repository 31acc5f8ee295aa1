# Hit rates of sessions that take turns.  One session drives all others, and
# nothing else touches a buffer, so a run always gives the same result.
package HitRate;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use List::Util qw(sum);
use PostgreSQL::Test::Utils;
use SweepTest;

our @EXPORT = qw(start_turns_node hit_rate);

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

1;
