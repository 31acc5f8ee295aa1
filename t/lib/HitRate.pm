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

	$node->safe_psql('postgres', 'CREATE EXTENSION dblink');
	sparse_table($node, $pages);
	return $node;
}

sub write_turns
{
	my ($file, $turns) = @_;

	unlink $file;
	append_to_file($file, join ';', map { join ',', @$_ } @$turns);
	return;
}

# hit_rate(NODE, WORKLOAD, ENABLED): restart, run it, and return the percentage.
#
#   sessions => N
#   warm_up  => [ TURN, ... ]   a turn is [ SESSION, PAGE, ... ]
#   turns    => [ TURN, ... ]   those that count
#   conf     => '...'           settings, which stay
#   setup    => '...'           SQL for each session, such as BEGIN
sub hit_rate
{
	my ($node, $workload, $enabled) = @_;
	my $connstr = $node->connstr('postgres');
	my $setup = $workload->{setup} // 'RESET ALL';
	my ($warm_up, $turns) = map {
		write_turns($node->data_dir . "/$_", $workload->{$_});
		qq{
SELECT sum(hits) FROM string_to_table(pg_read_file('$_'), ';') turn, split_part(turn, ',', 1) who,
	dblink(who, format('SELECT probe_read(''pages'', ''{%s}'')', substr(turn, length(who) + 2))) d (hits int)}
	} qw(warm_up turns);

	restart_with($node,
		"clocksweep_batch.enabled = $enabled\n" . ($workload->{conf} // ''));
	my $hits = $node->safe_psql(
		'postgres', qq{
SELECT probe_set_usage(0) \\gset
SELECT count(dblink_connect(i::text, \$\$$connstr\$\$) || dblink_exec(i::text, '$setup'))
FROM generate_series(0, $workload->{sessions} - 1) i \\gset
$warm_up \\gset
SELECT clocksweep_batch_reset() \\gset
$turns});

	return 100 * $hits / sum(map { $#$_ } @{ $workload->{turns} });
}

1;
