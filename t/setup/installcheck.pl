# Plain "make installcheck": the pg_regress and pgTAP tests in sql/.  Each
# server passes, and skips exactly what cannot apply to it.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path getcwd);
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

# Taking the list from the files shows up a test that make has left out.
my @tests = map { m{^sql/(.*)\.sql$} } glob 'sql/*.sql';
my $have_pgtap = -e pg_config('--sharedir') . '/extension/pgtap.control';

# An expected file could have recorded a failure.
unlike(slurp_file("expected/$_.out"), qr/^(?:not ok|#|.*ERROR)/m, "$_ expects success")
  for grep { /^pgtap_/ } @tests;

sub installcheck
{
	my ($name, $skipped, @options) = @_;
	my $node = new_node($name, @options,
		conf => "shared_buffers = 8MB\nclocksweep_batch.advisor = on");

	# Out of tree, by way of a link, since VPATH cannot hold spaces.
	my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
	symlink getcwd(), "$dir/source" or die "could not create link: $!";

	$node->start;
	local $ENV{PGHOST} = $node->host;
	local $ENV{PGPORT} = $node->port;
	delete local @ENV{qw(MAKEFLAGS TAP_TESTS REGRESS EXTRA_REGRESS_OPTS)};
	my ($out, $err) = run_command(
		[ 'make', '-C', $dir, '-f', 'source/Makefile', 'installcheck' ]);
	note $out, $err;
	$node->stop;

	for my $test (@tests)
	{
	  SKIP:
		{
			skip 'this server has no pgTAP', 1 if $test =~ /^pgtap_/ && !$have_pgtap;
			like($out, qr/^(?:ok .* $test |test $test +\.\.\. ok)/m, "$name: $test passes");
		}
	}
	diag slurp_file("$dir/regression.diffs") if -s "$dir/regression.diffs";
	is(join(' ', $out =~ /^Skipping (\w+): \w/gm), $skipped, "$name: says what it skips");
	return;
}

installcheck('not_preloading', 'preloaded batched forecast writer', either => 1, preload => '');
installcheck('patched', '') if server_is_patched();
installcheck('stock', 'batched', stock => 1);

done_testing();
