# Debian's Prometheus exporter serves our example queries as a pg_monitor role.
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use HTTP::Tiny;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;
use Time::HiRes 'usleep';

plan skip_all => 'needs "make test-release" on a system with apt'
  unless $ENV{EXPORTER};

my $node = start_node('main');
$node->safe_psql('postgres',
	'CREATE ROLE prometheus LOGIN IN ROLE pg_monitor; SELECT probe_sweep(30000)');

my $port = PostgreSQL::Test::Cluster::get_free_port();
my $log = "$PostgreSQL::Test::Utils::log_path/exporter.log";
local $ENV{DATA_SOURCE_NAME} = sprintf
  'host=%s port=%d dbname=postgres user=prometheus sslmode=disable',
  $node->host, $node->port;
my $exporter = IPC::Run::start(
	[
		'setpriv', '--pdeathsig=TERM', $ENV{EXPORTER},
		"--web.listen-address=127.0.0.1:$port",
		'--extend.query-path=examples/exporter-queries.yaml',
		'--disable-default-metrics', '--disable-settings-metrics'
	],
	'<', \undef, '>&', $log);

# Wait until the port is open, and it is our exporter that has opened it.
my $pid = $exporter->{KIDS}[0]{PID};
my $attempts = 10 * $PostgreSQL::Test::Utils::timeout_default;
until ((run_command([ 'ss', '-Hltnp', "sport = :$port" ]))[0] =~ /pid=$pid,/)
{
	die "the exporter did not start; see $log"
	  unless $attempts-- && $exporter->pumpable;
	usleep(100_000);
}

sub scrape
{
	my $page = HTTP::Tiny->new(no_proxy => '127.0.0.1')
	  ->get("http://127.0.0.1:$port/metrics")->{content};

	return $page =~ /^(\w+)(?:\{.*\})? (\S+)$/gm;
}

# Catalog reads move the hand too, so the counters can only be bracketed.
my @columns = qw(allocations ticks claims);
my @before = split /\|/, status($node, join ',', @columns);
my %metrics = scrape();
my @after = split /\|/, status($node, join ',', @columns);

is($metrics{pg_exporter_last_scrape_error}, 0, 'no query failed');
is( join('|', @metrics{ map { "clocksweep_batch_$_" } qw(active buffers batch_size_limit) }),
	'1|20011|64',
	'gauges');
for my $i (0 .. $#columns)
{
	my $value = $metrics{"clocksweep_batch_$columns[$i]_total"} // 0;

	ok(0 < $before[$i] && $before[$i] <= $value && $value <= $after[$i],
		"$columns[$i] is the view's");
}

my $graphs = join '',
  map { $_->{code} } map { doc_blocks($_, 'promql') } doc_pages();
my %graphed = map { $_ => 1 } $graphs =~ /\b(clocksweep_batch_\w+)/g;
ok(%graphed, 'the documentation suggests graphs');
ok(exists $metrics{$_}, "$_ is exported") for sort keys %graphed;

$node->append_conf('postgresql.conf', "shared_preload_libraries = ''");
$node->restart;
scrape();    # spent on the connection that the restart broke
%metrics = scrape();
is( "$metrics{clocksweep_batch_active} $metrics{clocksweep_batch_ticks_total}",
	'0 NaN',
	'an inactive library shows as such');

$exporter->kill_kill;

done_testing();
