<page n="1">from another file</page>
