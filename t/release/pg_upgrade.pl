# pg_upgrade takes a patched 15 with the extension to 18.
use strict;
use warnings FATAL => 'all';

use NewUser;
use SweepTest;
use Test::More;

my $checksum = 'SELECT count(*), sum(hashtext(t::text)) FROM t';

my $old = start_preloading('old', $ENV{OLD_PREFIX}, 1009);
$old->safe_psql(
	'postgres', q{
CREATE EXTENSION clocksweep_batch;
CREATE ROLE watcher IN ROLE pg_monitor;
ALTER DATABASE postgres SET clocksweep_batch.batch_size = 3;
CREATE TABLE t (id int, pad text);
INSERT INTO t SELECT g, repeat('x', 900) FROM generate_series(1, 12000) g;
});
is( status($old, "current_setting('server_version_num')::int / 10000, allocations > 0"),
	'15|t',
	'the old server is a 15 that uses our sweep');
my $expected = $old->safe_psql('postgres', $checksum);

for my $case (
	[ 'preloaded', 't|3' ],
	[ 'not_preloaded', 'f|1', preload => '' ],
	[ 'stock', 'f|1', stock => 1 ])
{
	my ($name, $state, @options) = @$case;
	my $new = new_node($name, @options);

	is(pg_upgrade($old, $new), '', "$name: pg_upgrade");
	$new->start;
	is($new->safe_psql('postgres', $checksum), $expected, "$name: same data");
	is( $new->safe_psql(
			'postgres', q{
SET ROLE watcher;
SELECT active, clocksweep_batch_size() FROM clocksweep_batch_status}),
		$state,
		"$name: views, privileges and settings came along");
	$new->stop;
}

done_testing();
