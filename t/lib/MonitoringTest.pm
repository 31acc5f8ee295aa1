# Debian's exporter and Prometheus, for the tests in t/release/, and the queries
# of the example dashboard.  scripts/test-release unpacks the programs.
package MonitoringTest;

use strict;
use warnings FATAL => 'all';

use DocBlocks;
use Exporter 'import';
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';

our @EXPORT = qw(serve start_exporter http_get dashboard panel_queries);

plan skip_all => 'needs "make test-release" on a system with apt'
  unless $ENV{EXPORTER};

my $timeout = $PostgreSQL::Test::Utils::timeout_default;
my @servers;

END { local $?; $_->kill_kill for @servers }

# serve(PROGRAM, ARGUMENT...): run it on a free port of the loopback interface,
# until the test ends.  Returns its address.
sub serve
{
	my ($program, @arguments) = @_;
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my $log = "$PostgreSQL::Test::Utils::log_path/" . ($program =~ s{.*/}{}r) . "-$port.log";
	my $server = IPC::Run::start(
		[
			'timeout', '--foreground', 5 * $timeout, $program,
			"--web.listen-address=127.0.0.1:$port", @arguments
		],
		'<', \undef, '>&', $log);

	push @servers, $server;

	# Wait until the port is open, and it is our program that has opened it.
	for (1 .. 10 * $timeout)
	{
		my ($pid) = (run_command([ 'ss', '-Hltnp', "sport = :$port" ]))[0] =~ /pid=(\d+),/;

		return "127.0.0.1:$port"
		  if $pid && slurp_file("/proc/$pid/status") =~ /^PPid:\s*$server->{KIDS}[0]{PID}$/m;
		last unless $server->pumpable;
		usleep(100_000);
	}
	die "$program did not start; see $log";
}

# Set up a node's role as the manual says, and serve its metrics.
sub start_exporter
{
	my ($node) = @_;
	local $ENV{DATA_SOURCE_NAME} = sprintf
	  'host=%s port=%d dbname=postgres user=prometheus sslmode=disable',
	  $node->host, $node->port;

	$node->safe_psql('postgres', doc_code('docs/monitoring.md', 'sql', 'pg_monitor'));
	return serve($ENV{EXPORTER}, '--extend.query-path=examples/exporter-queries.yaml',
		'--disable-default-metrics', '--disable-settings-metrics');
}

# http_get(ADDRESS, PATH, PARAMETER => VALUE, ...): the body of the response.
sub http_get
{
	my ($address, $path, %parameters) = @_;
	my $client = HTTP::Tiny->new(no_proxy => '127.0.0.1');

	return $client->get("http://$address/$path?" . $client->www_form_urlencode(\%parameters))->{content};
}

sub dashboard { return decode_json(slurp_file('examples/grafana-dashboard.json')) }

# panel_queries(TITLE, INSTANCE, INTERVAL): with Grafana's variables filled in.
sub panel_queries
{
	my ($title, $instance, $interval) = @_;
	my ($panel) = grep { $_->{title} eq $title } @{ dashboard()->{panels} }
	  or die "the dashboard has no panel \"$title\"";

	return map { $_->{expr} =~ s/\$instance\b/$instance/gr =~ s/\$__rate_interval\b/$interval/gr }
	  @{ $panel->{targets} };
}

1;
