# Finds the fenced code blocks of the documentation, for tests that run them.
#
# A comment on the line above a fence says how to treat the block:
#
#   <!-- test: elsewhere, FILE -->   it needs a set-up that only that test has
#   <!-- test: 18 only -->           run it on that major version alone
#   <!-- test: prints TEXT -->       its output must be that
#   <!-- test: debian NAME -->       a step of t/packages/, run only there
package DocBlocks;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use File::Find;

our @EXPORT = qw(doc_pages doc_blocks doc_code);

# Every Markdown file in or under the current directory.
sub doc_pages
{
	my @pages;

	find(
		sub {
			$File::Find::prune = 1 if /^(?:tmp_check|dist|bench-results|\..+)$/;
			push @pages, $File::Find::name =~ s{^\./}{}r if /\.md$/;
		},
		'.');
	@pages = sort @pages;
	return @pages;
}

# doc_blocks(PAGE, LANGUAGE): hashes of "code", "where" (page and line), and
# one of "elsewhere", "major", "output" or "step" if there is such a comment.
sub doc_blocks
{
	my ($page, $language) = @_;
	my @blocks;

	open my $file, '<:crlf', $page or die "could not open \"$page\": $!";
	my $text = do { local $/; <$file> };
	close $file;

	while (
		$text =~ m{
		^(?:[ ]*<!--[ ]test:[ ]([^\n]*?)[ ]-->\n)?
		([ ]*)```(\w*)[^\n]*\n (.*?) ^\2```$
		}gmsx)
	{
		my ($note, $indent, $tag, $code, $start) = ($1, $2, $3, $4, $-[4]);
		my $line = substr($text, 0, $start) =~ tr/\n//;
		my %block = (where => "$page:$line", code => $code =~ s/^$indent//gmr);

		next if $language ne ($tag =~ s/^(?:bash|shell)$/sh/r);
		if (defined $note)
		{
			$note =~ /^(?:elsewhere, (?<elsewhere>\S+)|(?<major>\d+) only|prints (?<output>.+)|debian (?<step>\S+))$/
			  or die "$block{where}: unrecognized comment \"test: $note\"";
			%block = (%block, %+);
			die "$block{where}: there is no test \"$block{elsewhere}\""
			  if $block{elsewhere} && !-e $block{elsewhere};
		}
		push @blocks, \%block;
	}
	return @blocks;
}

# doc_code(PAGE, LANGUAGE, TEXT): the code of the one block that has that text.
sub doc_code
{
	my ($page, $language, $text) = @_;
	my @found = grep { index($_, $text) >= 0 }
	  map { $_->{code} } doc_blocks($page, $language);

	die "$page has " . @found . " $language blocks with \"$text\"" unless @found == 1;
	return $found[0];
}

1;
