# Databases that were made by the real files of each earlier release can be
# updated by the changelog's steps.  Today's scripts no longer create
# clocksweep_batch_advice, so only those files show what users have.
use strict;
use warnings FATAL => 'all';

use NewUser;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

plan skip_all => 'needs a git clone with its history' unless $ENV{OLD_RELEASES};

my $update = 'ALTER EXTENSION clocksweep_batch UPDATE';

# The views of each release, but for the advice, and a query of each that gives
# the same answer under any release.
my %views = ('1.0' => [qw(status backends)]);
$views{'1.1'} = [ @{ $views{'1.0'} }, 'clock' ];
$views{'1.2'} = [ @{ $views{'1.1'} }, qw(forecast stalls probation) ];
$views{'1.3'} = [ @{ $views{'1.2'} }, qw(history relations) ];
my %checks = (
	status => 'bool_and(active AND buffers = 1009)',
	backends => 'sum(allocations) > 0',
	clock => "bool_and(sweep = 'batched' AND ticks > 0)",
	forecast => 'count(*) = 8',
	history => 'count(DISTINCT size_factor) = 8',
	relations => 'count(*) = count(size_factor)',
	stalls => 'sum(stalls) = 0',
	probation => "bool_and(reason_code = 'off')");

# The extension's version, and each of its objects with its definition and comment
sub contents
{
	my ($node, $database) = @_;

	return $node->safe_psql(
		$database, q{
SET search_path = "Odd Name";
SELECT extversion, pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
       CASE classid WHEN 'pg_proc'::regclass THEN pg_get_functiondef(objid)
                    WHEN 'pg_class'::regclass THEN pg_get_viewdef(objid) END
FROM pg_depend JOIN pg_extension e ON refobjid = e.oid
WHERE extname = 'clocksweep_batch' AND deptype = 'e' ORDER BY 2});
}

# Test that a role can read these views, and the user's own on them, by the
# grants that the user made.
sub views_work
{
	my ($node, $views, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my @queries = map { ("SELECT $checks{$_} FROM my_$_", "SELECT $checks{$_} FROM clocksweep_batch_$_") } @$views;

	wait_for($node, "SELECT count(*) > 0 FROM clocksweep_batch_$_") for grep { /forecast|history/ } @$views;
	return is(
		$node->safe_psql(
			'postgres', join ";\n",
			"SELECT NOT has_table_privilege('pg_monitor', 'clocksweep_batch_status', 'SELECT')",
			'SET ROLE watcher',
			'SELECT clocksweep_batch_reset() IS NOT NULL',

			# Read two pools without a ring, so that this session has swept.
			'SET enable_seqscan = off',
			'SELECT count(*) = 2000 FROM t WHERE ctid = ANY (ARRAY(SELECT (i, 1)::text::tid FROM generate_series(0, 1999) i))',
			@queries),
		join("\n", ('t') x (3 + @queries)),
		"$name: the user's views and grants work");
}

sub successor
{
	my ($name) = @_;

	return new_node($name, conf => "shared_buffers = 1009\nclocksweep_batch.advisor = on");
}

is(join(' ', map { s{.*/}{}r } glob "$ENV{OLD_RELEASES}/*"), join(' ', sort keys %views), 'each release is here');

for my $release (sort keys %views)
{
	my $views = $views{$release};
	my $has_advice = $release eq '1.1' || $release eq '1.2';
	my $prefix = own_server($ENV{OLD_PREFIX});

	shell_ok("$release: installs", "$ENV{OLD_RELEASES}/$release", 'make -j2 install COPT=-O0',
		PG_CONFIG => "$prefix/bin/pg_config");

	my $node = start_preloading("from_$release", $prefix, 1009);
	$node->safe_psql(
		'postgres', q{
SET search_path = public, "Odd Name";
CREATE ROLE watcher;
CREATE SCHEMA "Odd Name";
GRANT USAGE ON SCHEMA "Odd Name" TO PUBLIC;
ALTER DATABASE postgres SET search_path = public, "Odd Name";
CREATE EXTENSION clocksweep_batch SCHEMA "Odd Name";
CREATE TABLE t WITH (fillfactor = 10) AS SELECT repeat('x', 500) FROM generate_series(1, 2000);
GRANT SELECT ON t TO watcher;
GRANT EXECUTE ON FUNCTION clocksweep_batch_reset TO watcher;
REVOKE SELECT ON clocksweep_batch_status FROM pg_monitor;
} . join '', map { qq{
CREATE VIEW my_$_ AS TABLE clocksweep_batch_$_;
GRANT SELECT ON my_$_, clocksweep_batch_$_ TO watcher;
GRANT EXECUTE ON FUNCTION clocksweep_batch_$_ TO watcher;} } @$views, $has_advice ? 'advice' : ());
	my $before = contents($node, 'postgres');
	like($before, qr/^\Q$release\E\|/, "$release: the database has that version");

	$node->stop;
	system_or_bail('rsync', '-a', '--include=*/', '--include=clocksweep_batch*', '--exclude=*',
		"$ENV{OLD_PREFIX}/", $prefix);
	$node->append_conf('postgresql.conf', 'clocksweep_batch.advisor = on');
	$node->start;
	views_work($node, $views, "$release, with the new files");
	is($node->safe_psql('postgres', "SELECT count(*) FROM clocksweep_batch_verdicts() WHERE topic = 'writer'"),
		1, "$release: the new topic needs no update")
	  if $release eq '1.3';

	if ($has_advice)
	{
		my $missing = qr/could not find function "clocksweep_batch_advice"/;
		my $refused = sub {
			my ($object, $dependent) = @_;

			like(
				($node->psql('postgres', $update))[2],
				qr/ERROR: +cannot drop $object .*\nDETAIL: +view public\.$dependent depends on/,
				"$release: a user's view on the advice's $object stops the update");
			is(contents($node, 'postgres'), $before, "$release: which changes nothing");
			is($node->psql('postgres', "DROP VIEW $dependent"), 0, "$release: and leaves that view");
		};

		like(($node->psql('postgres', 'TABLE my_advice'))[2], $missing, "$release: the advice is an error");
		$refused->('view', 'my_advice');
		$node->safe_psql('postgres', 'CREATE VIEW my_rows AS SELECT * FROM clocksweep_batch_advice()');
		$refused->('function', 'my_rows');

		is(pg_upgrade($node, successor("check_$release"), '--check'), '', "$release: pg_upgrade --check sees no trouble");
		like(pg_upgrade($node, successor("early_$release")), $missing, "$release: but pg_upgrade needs the update");
	}

	$node->safe_psql('postgres', "$update; CREATE DATABASE fresh");
	$node->safe_psql('fresh', 'CREATE SCHEMA "Odd Name"; CREATE EXTENSION clocksweep_batch SCHEMA "Odd Name"');
	is(contents($node, 'postgres'), contents($node, 'fresh'), "$release: the update gives what a new database has");
	views_work($node, $views, "$release, updated");
	is($node->safe_psql('postgres', 'SET ROLE pg_monitor; SELECT DISTINCT sweep FROM clocksweep_batch_intervals'),
		'batched', "$release: and pg_monitor can read the intervals");

	my $new = successor("to_$release");
	is(pg_upgrade($node, $new), '', "$release: pg_upgrade works then");
	$node->stop;
	$new->start;
	views_work($new, $views, "$release, after pg_upgrade");
	$new->stop;
}

done_testing();
