# pg_upgrade takes a patched 15 with the extension to 18.
use strict;
use warnings FATAL => 'all';

use NewUser;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $checksum = 'SELECT count(*), sum(hashtext(t::text)) FROM t';

my $old = PostgreSQL::Test::Cluster->new('old', install_path => $ENV{OLD_PREFIX});
$old->init(extra => ['--data-checksums']);
$old->append_conf('postgresql.conf',
	"shared_preload_libraries = 'clocksweep_batch'\nshared_buffers = 1009");
$old->start;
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
$old->stop;

# pg_upgrade writes to the current directory.
chdir $PostgreSQL::Test::Utils::tmp_check or die "could not change directory: $!";

for my $case (
	[ 'preloaded', 't|3' ],
	[ 'not_preloaded', 'f|1', preload => '' ],
	[ 'stock', 'f|1', stock => 1 ])
{
	my ($name, $state, @options) = @$case;
	my $new = new_node($name, @options);

	command_ok(
		[
			'pg_upgrade', '--no-sync',
			'--old-bindir' => "$ENV{OLD_PREFIX}/bin",
			'--old-datadir' => $old->data_dir,
			'--old-port' => $old->port,
			'--new-bindir' => $new->config_data('--bindir'),
			'--new-datadir' => $new->data_dir,
			'--new-port' => $new->port,
			'--socketdir' => $new->host
		],
		"$name: pg_upgrade");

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
