# Scenarios for ForecastTest.pm in which a standby replays updates.  Its session
# makes them on the primary through dblink, and so can keep them in step with
# the standby's worker.
package ReplayTest;

use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use Exporter 'import';
use SweepTest;

our @EXPORT = qw(start_replaying_standby connect_to on_primary replaying);

# Give the primary a table "updated" of so many pages, and a standby for which
# its commits wait.
sub start_replaying_standby
{
	my ($primary, $pages) = @_;

	need_module('dblink');
	$primary->safe_psql(
		'postgres', qq{
CREATE EXTENSION dblink;
CREATE TABLE updated (pad text) WITH (fillfactor = 10);
SELECT add_pages('updated', $pages);
CREATE PROCEDURE update_pages(pages int[]) LANGUAGE plpgsql SET enable_seqscan = off AS \$\$
DECLARE
	page int;
BEGIN
	FOREACH page IN ARRAY pages LOOP
		UPDATE updated SET pad = pad
		WHERE ctid >= format('(%s,0)', page)::tid AND ctid < format('(%s,0)', page + 1)::tid;
	END LOOP;
END \$\$});

	my $standby = start_standby($primary);
	set_and_reload($primary, 'synchronous_standby_names', 'standby');
	wait_for($primary, 'SELECT sync_state FROM pg_stat_replication', 'sync');
	return $standby;
}

# SQL that a scenario must begin with.
sub connect_to
{
	my ($primary) = @_;

	return "SELECT dblink_connect(\$\$@{[ $primary->connstr('postgres') ]}\$\$) \\gset\n"
	  . on_primary('SET synchronous_commit = remote_apply');
}

sub on_primary
{
	my ($command) = @_;

	return "SELECT dblink_exec('$command') \\gset\n";
}

# SQL that has so many pages updated, each chosen by an expression of i.  Each
# step is a statement, since an old snapshot would hold up replay.
sub replaying
{
	my ($count, $page) = @_;

	return qq{
SELECT format('SELECT dblink_exec(%L), next_round()', format('CALL update_pages(%L)', array_agg(floor($page)::int ORDER BY i)))
FROM generate_series(0, $count - 1) i GROUP BY i / (SELECT step()) ORDER BY min(i) \\gexec
};
}

1;
