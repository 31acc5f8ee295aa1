# Asks for verdicts, and runs examples/report.sql, with the least that they need.
package ReportTest;

use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use Exporter 'import';
use JSON::PP;
use PsqlScript;
use Test::More;

our @EXPORT = qw(start_reported_node report report_during short_report verdict run_load learn @DEAR);

# How long a read takes is not ours to choose, so these thresholds call any dear.
our @DEAR = ('cached_ms=0', 'min_saved_ms=0');

# As start_advised_node(), with the extension in a schema that is on no search
# path, and a role that can only read.
sub start_reported_node
{
	my ($name, %options) = @_;
	my $node = start_advised_node($name, %options,
		conf => "track_io_timing = on\n" . ($options{conf} // ''));

	$node->safe_psql(
		'postgres', q{
CREATE SCHEMA "Odd 'Name";
GRANT USAGE ON SCHEMA "Odd 'Name" TO pg_monitor;
ALTER EXTENSION clocksweep_batch SET SCHEMA "Odd 'Name";
ALTER ROLE CURRENT_USER SET search_path = public, "Odd 'Name";
CREATE ROLE watcher LOGIN IN ROLE pg_monitor;
ALTER ROLE watcher SET default_transaction_read_only = on;
ALTER ROLE watcher SET DateStyle = German});
	return $node;
}

# Each line of a report that has a label, under that label, and the table's lines
# under "rows".
sub parts_of
{
	my ($output) = @_;

	return (output => $output, $output =~ /^(\w+): +(.*)$/gm, rows => [ $output =~ /^ +(\d+ [kMG]B\b.*)$/gm ]);
}

# report_during(NODE, SUB, VARIABLE...): what psql_sampling() returns, and the
# report's parts.
sub report_during
{
	my ($node, $meanwhile, @variables) = @_;
	my $run = psql_sampling($node, '\i examples/report.sql',
		$meanwhile, '--username=watcher', map { "--set=$_" } @variables);

	note "report with (@variables):\n$run->{output}$run->{error}";
	return { %$run, parts_of($run->{output}) };
}

# The same with no window.
sub report
{
	my ($node, @variables) = @_;

	return report_during($node, undef, @variables);
}

# The same, for a test that expects "keep" and cannot wait for 30 s of evidence.
sub short_report
{
	my ($node, @variables) = @_;
	my $arguments = join ', ', $SINCE_RESET, map { s/=/ => /r } @variables;
	my $output = $node->safe_psql('postgres', "SELECT clocksweep_batch_report($arguments)");

	note $output;
	return { parts_of($output) };
}

# verdict(NODE, TOPIC, ARGUMENT...): that row of clocksweep_batch_verdicts(), with
# arguments such as 'cached_ms=0'.
sub verdict
{
	my ($node, $topic, @arguments) = @_;
	my $arguments = join ', ', map { s/=/ => /r } @arguments;
	my $row = $node->safe_psql(
		'postgres',
		qq{SELECT to_json(v) FROM "Odd 'Name".clocksweep_batch_verdicts($arguments) v WHERE topic = '$topic'},
		extra_params => ['--username=watcher']);

	note $row;
	return decode_json($row);
}

# Run SQL, and let the advisor see all of it.
sub run_load
{
	my ($node, $load) = @_;

	return $node->safe_psql('postgres', "SELECT setseed(0.5) \\gset\n$load\n$SETTLE");
}

# learn(NODE, PAGE, WARM_UP, COUNT): teach the advisor a load of reading(), reset
# the advice, and go on.  Returns the misses of the second part.
sub learn
{
	my ($node, $page, $warm_up, $count) = @_;
	my $output = run_load($node,
			reading($warm_up, $page)
		  . "$SETTLE SELECT clocksweep_batch_reset_advice(), next_round() \\gset\n"
		  . reading($count, $page =~ s/\bi\b/(i + $warm_up)/gr));

	return (split /\n/, $output)[-1];
}

1;
