<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE shelf SYSTEM "shelf.dtd" [
  <!ELEMENT shelf (book | (box, label?))*>
  <!ATTLIST book id ID #IMPLIED cover (hard | soft) "soft">
  <!NOTATION png SYSTEM "image/png">
  <!ENTITY picture SYSTEM "cover.png" NDATA png>
  <!ENTITY author "Émile &amp; others">
  <!ENTITY chapter SYSTEM "chapter.xml">
]>
<?sort by-title?>
<shelf xmlns="urn:shelf" xmlns:x="urn:extra">
  <!-- a comment -->
  <book id="one" x:pages="12">&author; &chapter;<![CDATA[<raw>]]></book>
</shelf>
