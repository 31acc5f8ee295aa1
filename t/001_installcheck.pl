# Plain "make installcheck": the pg_regress and pgTAP tests in sql/.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $node = new_node('main');
$node->start;

local $ENV{PGHOST} = $node->host;
local $ENV{PGPORT} = $node->port;
local $ENV{MAKEFLAGS} = '';
delete local @ENV{qw(TAP_TESTS REGRESS)};

my $results = $PostgreSQL::Test::Utils::log_path;
my ($out, $err) = run_command(
	[ 'make', 'installcheck', "EXTRA_REGRESS_OPTS=--outputdir=$results" ]);
note $out, $err;

# Taking the list from the files shows up a test that make has left out.
for my $test (map { m{^sql/(.*)\.sql$} } glob 'sql/*.sql')
{
	like($out, qr/^(?:ok .* $test |test $test +\.\.\. ok)/m, "$test passes");

	# An expected file could have recorded a failure.
	unlike(slurp_file("expected/$test.out"), qr/^(?:not ok|#|.*ERROR)/m,
		"$test expects success")
	  if $test =~ /^pgtap_/;
}
diag slurp_file("$results/regression.diffs") if -s "$results/regression.diffs";

done_testing();
