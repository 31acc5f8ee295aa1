# The SQL blocks of the documentation run, in order, on a fresh cluster for
# each page.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use DocBlocks;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

# Queries that sample over a minute need not wait here.  The other tests in this
# folder check what they print.
my $bin = abs_path(PostgreSQL::Test::Utils::tempdir);
symlink '/bin/true', "$bin/sleep" or die "could not make a link: $!";
local $ENV{PATH} = "$bin:$ENV{PATH}";

# With no freelist, the sweep has run by the time that they look at it.
my $template = new_node(
	'template',
	preload => 'clocksweep_batch,test_sweep',
	conf => "search_path = 'public, pg_catalog'");
$template->start;
$template->safe_psql('postgres', 'CREATE FUNCTION pg_sleep(float8) RETURNS void BEGIN ATOMIC END');
$template->stop;
$template->backup_fs_cold('fresh');

for my $page (doc_pages())
{
	my @blocks = doc_blocks($page, 'sql') or next;
	my $node = PostgreSQL::Test::Cluster->new($page =~ s/\W/_/gr);

	$node->init_from_backup($template, 'fresh');
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch')
	  unless grep { !$_->{elsewhere} && $_->{code} =~ /CREATE EXTENSION clocksweep_batch/i } @blocks;

	for my $block (@blocks)
	{
	  SKIP:
		{
			skip "$block->{where} is run by $block->{elsewhere}", 1 if $block->{elsewhere};
			skip "$block->{where} is for PostgreSQL $block->{major}", 1
			  if $block->{major} && $block->{major} != $node->pg_version->major;

			my ($status, $output, $error) = $node->psql('postgres', $block->{code});
			is($status, 0, $block->{where}) or diag $error;
			is($output, $block->{output}, "$block->{where} prints what it should")
			  if defined $block->{output};
		}
	}
	$node->stop;
}

done_testing();
