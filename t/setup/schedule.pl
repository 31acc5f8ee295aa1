# No test is left out of the runs, and no text points to one that is gone.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path getcwd);
use DocBlocks;
use File::Basename 'basename';
use File::Find;
use PostgreSQL::Test::Utils;
use Test::More;

my @tests;
find(sub { push @tests, $File::Find::name if /\.(?:pl|t)$/ }, 't');
my @everyday = sort map { glob "$_/*.pl" } split ' ', slurp_file('t/schedule');

# The scripts name the slower tests by shell patterns.
my $scripts = join '', map { slurp_file($_) =~ s/^\s*#.*//mgr } glob 'scripts/test-*';
my %is_run = map { $_ => 1 } @everyday, map { glob } $scripts =~ m{\b(t/\S+\.pl)\b}g;
is(join(' ', grep { !$is_run{$_} } @tests), '', 'each test is in t/schedule, or run by a script');

# PostgreSQL::Test names a test's logs and clusters after its base name.
my %seen;
is(join(' ', grep { $seen{ basename($_) }++ } @tests), '', 'no two tests have the same base name');

# Out of tree, since PGXS removes tmp_check, where our own logs are.
my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
symlink getcwd(), "$dir/source" or die "could not create link: $!";
delete local @ENV{qw(MAKEFLAGS PROVE_TESTS)};
for my $goal ('prove_installcheck', 'installcheck TAP_TESTS=1 pg_regress_installcheck=true')
{
	my ($listing) = run_command(
		[ 'make', '-C', $dir, '-f', 'source/Makefile', 'PROVE_FLAGS=--dry', split ' ', $goal ]);

	is_deeply([ sort $listing =~ m{^(t/.*)$}gm ], \@everyday, "make $goal has the everyday tests");
}

my @gone;
for my $file (doc_pages(), @tests, glob 't/lib/*.pm src/{,*/}*.[ch]')
{
	push @gone, map { "$file names $_" } grep { !-e } slurp_file($file) =~ m{\b(t/[\w/]+\.p[lm])\b}g;
}
is(join("\n", @gone), '', 'each test that a page or a comment names exists');

done_testing();
