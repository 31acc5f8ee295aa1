# Stock and patched servers replicate to each other, and take over from each
# other.  t/sweep/recovery.pl tests how the startup process sweeps.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use SweepTest;
use Test::More;

my $checksum = q{SELECT count(*), sum(hashtext(t::text)) FROM t};
my $fill = q{INSERT INTO t SELECT g, repeat('x', 900) FROM generate_series(1, 12000) g};

sub standby_of
{
	my ($upstream, $name, @options) = @_;
	my $standby = PostgreSQL::Test::Cluster->new($name, @options);

	$upstream->backup($name);
	$standby->init_from_backup($upstream, $name, has_streaming => 1);
	$standby->append_conf('postgresql.conf',
		"shared_preload_libraries = 'clocksweep_batch'");
	$standby->start;
	return $standby;
}

need_patched_server();

# The table will be larger than the pool.
my $stock = new_node(
	'stock',
	stock => 1,
	preload => '',
	conf => 'shared_buffers = 1009',
	init => [ allows_streaming => 1 ]);
$stock->start;
my $canary = standby_of($stock, 'canary');

$stock->safe_psql('postgres',
	"CREATE EXTENSION clocksweep_batch; CREATE TABLE t (id int, pad text); $fill"
);
$stock->wait_for_catchup($canary);
is(status($stock, 'active'), 'f', 'the stock primary has the views');
is(status($canary, 'active, clocksweep_batch_size() > 1'),
	't|t', 'the patched standby batches');

my $expected = $stock->safe_psql('postgres', $checksum);
is($canary->safe_psql('postgres', $checksum), $expected, 'same data');

$stock->stop;
$canary->promote;
is($canary->safe_psql('postgres', $checksum),
	$expected, 'same data after promotion');

my $follower =
  standby_of($canary, 'follower', install_path => stock_prefix());
my $before = status($canary, 'allocations');
$canary->safe_psql('postgres', $fill);
cmp_ok(status($canary, 'allocations'),
	'>', $before, 'the new primary goes on sweeping');

$canary->wait_for_catchup($follower);
like(
	status($follower, 'inactive_reason'),
	qr/without the buffer sweep hook/,
	'a stock standby starts with the same configuration');
is( $follower->safe_psql('postgres', $checksum),
	$canary->safe_psql('postgres', $checksum),
	'and follows the patched primary');

done_testing();
